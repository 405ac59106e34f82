"""Start benchmark processes, and read what asv's discovery finds."""

import ast
import importlib.util
import itertools
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from flopwatch.core.case import METHOD_VERSION, Case, Choice
from flopwatch.core.errors import UserError
from flopwatch.measure.process import Launch, Process, describe_exit, describe_timeout, heed_refusal

LAUNCHER = str(Path(__file__).parents[1] / "worker/launcher.py")
_DISCOVERY_TIMEOUT = 600.0

Description = dict[str, Any]
"""A benchmark, as asv describes it in benchmarks.json."""


class BrokenSuite(UserError):
    """The suite cannot be imported."""


def _folder_holding(name: str) -> str:
    spec = importlib.util.find_spec(name)
    assert spec and spec.origin, f"flopwatch is installed without {name}"
    return str(Path(spec.origin).parents[1 if spec.submodule_search_locations else 0])


def host_variables() -> dict[str, str]:
    """Tell the launcher where the host's modules are: those that win, and those that fill in."""
    host = {
        "first": {name: _folder_holding(name) for name in ("flopwatch", "asv_runner")},
        "last": {name: _folder_holding(name) for name in ("threadpoolctl", "pynvml")},
        "script": str(Path(_folder_holding("asv"), "asv", "benchmark.py")),
    }
    return {"FLOPWATCH_HOST": json.dumps(host)}


def this_python(sources: Sequence[Path] = ()) -> Launch:
    """Workers run in another folder, and asv's discovery heeds only its own name for the path."""
    folders = [
        *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)),
        *map(str, sources),
    ]
    path = os.pathsep.join(str(Path(folder).absolute()) for folder in folders)
    paths = {"PYTHONPATH": path, "ASV_PYTHONPATH": path} if path else {}
    return Launch((sys.executable, LAUNCHER), {**os.environ, **paths, **host_variables()})


def python_of(env: Any) -> Launch:
    """Ask an asv environment for its Python and variables, whichever tool made it."""
    script = "import json, os, sys; print(json.dumps([sys.executable, dict(os.environ)]))"
    output = env.run(["-c", script], env={**os.environ, **env.env_vars}, dots=False)
    python, variables = json.loads(output.splitlines()[-1])
    return Launch((python, LAUNCHER), {**variables, **host_variables()})


def libraries_of(env: Any) -> dict[str, str]:
    """Return the version of each package in an asv environment, but for the project's own."""
    script = (
        "import importlib.metadata as m, json;"
        "print(json.dumps({d.name: d.version for d in m.distributions() if d.name}))"
    )
    listed = json.loads(env.run(["-I", "-c", script], dots=False).splitlines()[-1])
    return without_project(listed, env._project)


def without_project(listed: dict[str, str], project: str) -> dict[str, str]:
    versions = {canonicalize_name(name): version for name, version in sorted(listed.items())}
    return {name: v for name, v in versions.items() if name != canonicalize_name(project)}


def worker_launch(python: Launch, root: Path, affinity: Sequence[int] | None = None) -> Launch:
    pinned = {"FLOPWATCH_AFFINITY": json.dumps({"cpu_affinity": affinity})}
    return Launch(python.argv, {**python.env, **pinned}).with_args("worker", str(root.absolute()))


def run_to_end(launch: Launch, cwd: Path, timeout: float) -> tuple[int | None, str]:
    """Return a command's exit status, or None if time ran out, and the end of its output."""
    process = Process(launch, cwd)
    try:
        in_time = process.wait(timeout)
    finally:
        status = process.kill()
    output = process.take_output()
    heed_refusal(status, output)
    return (status if in_time else None), output


def discover(python: Launch, root: Path) -> list[Description]:
    if not (root / "__init__.py").is_file():
        raise BrokenSuite(f"{root} is not a benchmark suite: it has no __init__.py")
    with tempfile.TemporaryDirectory(prefix="flopwatch-") as scratch:
        listing = Path(scratch, "benchmarks.json")
        command = python.with_args("discover", str(root.absolute()), str(listing))
        status, output = run_to_end(command, Path(scratch), _DISCOVERY_TIMEOUT)
        if status != 0:
            ending = describe_exit(status) if status else describe_timeout(_DISCOVERY_TIMEOUT)
            left = listing.read_text("utf-8", "replace") if listing.exists() else ""
            cause = left or "\n".join([ending, *output.strip().splitlines()[-5:]])
            raise BrokenSuite(f"cannot import the suite in {root.name}/: {cause}")
        descriptions: list[Description] = json.loads(listing.read_bytes())
    for each in descriptions:
        if not each.get("flopwatch") and (_is_timed(each) or each["type"] == "peakmemory"):
            each["version"] += f"-method{METHOD_VERSION}"  # asv's own loop gives other values
    return descriptions


def is_device_benchmark(description: Description) -> bool:
    """One with the wrong params passes for a plain one, and then fails and says why."""
    axes = description["params"]
    named = len(axes) >= 3 and all(text[0] in "'\"" for text in axes[0] + axes[1])
    return description.get("flopwatch") is True and named


def _is_timed(description: Description) -> bool:
    return "min_run_count" in description  # a tracked value may claim any `type`


def cases_of(description: Description, default_timeout: float = 60.0) -> list[Case]:
    """List a benchmark's cases, in asv's order."""
    on_device = is_device_benchmark(description)
    axes = description["params"]
    pace = tuple(map(description.get, ("number", "repeat", "warmup_time")))
    metric = description.get("flopwatch_metric") if on_device else None
    names = tuple(description["param_names"])
    chosen = description.get("flopwatch_baseline", ()) if on_device else ()
    baseline = tuple(Choice(axis, place, axes[axis][place]) for axis, place in chosen)
    places = itertools.product(*(range(len(axis)) for axis in axes))
    return [
        Case(
            benchmark=description["name"],
            params=params,
            device=ast.literal_eval(params[0]) if on_device else None,
            timed=_is_timed(description),
            unit=description["unit"],
            timeout=description.get("timeout") or default_timeout,
            rounds=description.get("rounds", 1),
            needs_own_process=description["type"] == "peakmemory" or metric == "first_call",
            one_shot=not on_device and pace == (1, 1, 0),
            positions=positions,
            param_names=names,
            metric=metric,
            cold=description.get("flopwatch_cold", False),
            baseline=baseline,
        )
        for params, positions in zip(itertools.product(*axes), places, strict=True)
    ]
