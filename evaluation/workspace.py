"""A scratch copy of this project in a git repository of its own, for the evaluations to run on."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flopwatch.core.git import git, git_bytes

ROOT = Path(__file__).resolve().parents[1]
SCRATCH = ROOT / ".asv/evaluation"
RELEASED = "fd69fc7"
CPU_DEVICES = ("numpy", "torch-cpu", "opencl", "vulkan")

_NEIGHBOUR = "import numpy as np\na = np.ones(1 << 22)\nwhile True: a += 1; sum(range(100_000))"
AUTHOR = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "evaluation"), ("EMAIL", "evaluation@localhost"))
}
# An operation does its work several times over, so one more time is an exact share of extra work.
_REPEATER = """
def _repeated(bind, calls):
    def rebind(*operands):
        call = bind(*operands)
        source = "def run(call=call):\\n" + "    call()\\n" * (calls - 1) + "    return call()"
        exec(source, scope := {"call": call})
        return scope["run"]
    return rebind
for _name, _calls in CALLS.items():
    globals()[_name] = _repeated(globals()[_name], _calls)
"""


@dataclass(frozen=True)
class Done:
    seconds: float
    output: str


class Workspace:
    """Its environments are kept between evaluations; all else starts afresh."""

    def __init__(self, name: str, sources: dict[str, Path]) -> None:
        self.path = SCRATCH / name
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.mkdir(parents=True)
        for target, source in sources.items():
            if source.is_dir():
                ignore = shutil.ignore_patterns("__pycache__")
                shutil.copytree(source, self.path / target, ignore=ignore)
            else:
                shutil.copy(source, self.path / target)
        git(self.path, "init", "-q")
        (self.path / ".gitignore").write_text("*.conf.json\n.asv/\n__pycache__/\n")

    @classmethod
    def of_this_project(cls, name: str) -> Workspace:
        tracked = {Path(line).parts[0] for line in git(ROOT, "ls-files").splitlines()}
        workspace = cls(name, {part: ROOT / part for part in tracked})
        with (workspace.path / "benchmarks/requirements.txt").open("a") as pins:
            pins.write("threadpoolctl\n")  # the plain twin opens devices without the plugin
        workspace.configure("asv", **json.loads((ROOT / "asv.conf.json").read_text()))
        return workspace

    def configure(self, name: str, **keys: Any) -> None:
        """Write NAME.conf.json, as asv.conf.json with other keys and its own results."""
        base = self.path / "asv.conf.json"
        conf = json.loads(base.read_text()) if base.exists() else {}
        conf |= {"env_dir": str(SCRATCH / "env"), "results_dir": f".asv/results-{name}"}
        conf |= {k: v for k, v in keys.items() if k not in ("env_dir", "results_dir")}
        (self.path / f"{name}.conf.json").write_text(json.dumps(conf))

    def commit(self) -> str:
        git(self.path, "add", "-A")
        git(self.path, "commit", "-q", "--allow-empty", "-m", str(time.time()), env=AUTHOR)
        return git(self.path, "rev-parse", "HEAD")

    def repeat_operations(self, calls: int, **others: int) -> str:
        """Commit a version of add, sub and mul that does its work `calls` times."""
        counts = dict.fromkeys(("add", "sub", "mul"), calls) | others
        for library in ("numpy", "torch", "cupy", "opencl", "vulkan"):
            module = Path("src/flopwatch_ops", library)
            file = module / "__init__.py" if (ROOT / module).is_dir() else module.with_suffix(".py")
            text = f"{(ROOT / file).read_text()}\nCALLS = {counts}\n{_REPEATER}"
            (self.path / file).write_text(text)
        return self.commit()

    def start(
        self, program: str, *args: str, marks: dict[str, str] | None = None
    ) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [Path(sys.executable).with_name(program), *args],
            cwd=self.path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, "HOME": str(SCRATCH), **_HOME_FOLDERS, **(marks or {})},
        )

    def run(
        self, program: str, *args: str, statuses: tuple[int, ...] = (0,), released: bool = False
    ) -> Done:
        """With `released`, the program is that of the last release."""
        marks = {"PYTHONPATH": released_variables()["PYTHONPATH"]} if released else {}
        start = time.perf_counter()
        process = self.start(program, *args, marks=marks)
        output, errors = process.communicate()
        if process.returncode not in statuses:
            raise SystemExit(f"{program} {' '.join(args)} failed:\n{output}{errors}")
        return Done(time.perf_counter() - start, output)

    def forget(self, name: str = "asv") -> None:
        """Remove the results, so that the next commit has no partner."""
        shutil.rmtree(self.path / f".asv/results-{name}", ignore_errors=True)

    def install(self, commit: str) -> None:
        """Build and install a commit, so that a run's time leaves that out."""
        self.run("asv", "run", f"{commit}^!", "-b", "just-discover")


def released_variables() -> dict[str, str]:
    if not (folder := SCRATCH / RELEASED).exists():
        with tarfile.open(
            fileobj=io.BytesIO(git_bytes(ROOT, "archive", RELEASED, "src"))
        ) as archive:
            archive.extractall(folder, filter="data")
    return {**os.environ, "PYTHONPATH": str(folder / "src")}


@contextlib.contextmanager
def neighbour(busy: bool) -> Iterator[None]:
    """Keep one core and the memory busy."""
    with subprocess.Popen([sys.executable, "-c", _NEIGHBOUR if busy else ""]) as process:
        try:
            yield
        finally:
            process.kill()


# asv's machine file goes into the scratch folder, and pip keeps its settings and its cache.
_HOME_FOLDERS = {
    name: os.environ.get(name, str(Path.home() / default))
    for name, default in (("XDG_CONFIG_HOME", ".config"), ("XDG_CACHE_HOME", ".cache"))
}
