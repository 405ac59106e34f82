"""A folder of benchmarks, as one installation finds it."""

import contextlib
import json
import re
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from asv_runner.benchmarks._base import code_fingerprint

from flopwatch.core.case import Case
from flopwatch.core.records import CaseResult
from flopwatch.measure.process import Launch, describe_exit, describe_timeout
from flopwatch.measure.side import Side
from flopwatch.project.discovery import (
    BrokenSuite,
    Description,
    cases_of,
    discover,
    run_to_end,
    this_python,
    worker_launch,
)
from flopwatch.worker.isolation import PLACES
from flopwatch.worker.plan import Plan

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class Suite:
    """`trouble` says why it cannot be imported, if it cannot."""

    def __init__(self, python: Launch, root: Path, timeout: float) -> None:
        self.trouble = ""
        self._python = python
        self.root = root
        self._timeout = timeout
        self.found: dict[str, Description] = {}
        self.durations: dict[str, float] = {}
        self._caches: dict[str, Path | str] = {}
        # Both sides then spell a set among the parameters alike.
        seeded = replace(python, env={"PYTHONHASHSEED": "1", **python.env})
        try:
            self.found = {b["name"]: b for b in discover(seeded, root)}
        except BrokenSuite as error:
            self.trouble = str(error)

    @property
    def cases(self) -> list[Case]:
        return [c for b in self.found.values() for c in cases_of(b, self._timeout)]

    @property
    def sources(self) -> dict[str, str]:
        """A digest of each benchmark's code and setups, without comments and layout."""
        return {name: code_fingerprint(found["code"]) for name, found in self.found.items()}

    def spell_like(self, other: Suite) -> None:
        """A parameter's `repr` may hold an address. It is then known by its place in the list."""
        for name in self.found.keys() & other.found.keys():
            axes = self.found[name]["params"], other.found[name]["params"]
            for ours, theirs in zip(*axes, strict=False):
                for place, (own, text) in enumerate(zip(ours, theirs, strict=False)):
                    if text not in ours and _ADDRESS.sub("", own) == _ADDRESS.sub("", text):
                        ours[place] = text

    def side(self, cases: Iterable[Case], plan: Plan, fallback: Suite | None = None) -> Side:
        """Get ready to run `cases`, which includes running their `setup_cache`.

        If one module cannot be imported here, the others' cases still run, as `fallback` has them.
        Without one, a case may have a size that the user has chosen.
        """
        listing = fallback if self.trouble and fallback else self
        present = {case.name for case in listing.cases} if fallback else None
        absent: dict[str, CaseResult] = {}
        users: dict[str, list[Case]] = {}
        for case in cases:
            if present is not None and case.name not in present:
                absent[case.name] = CaseResult(case.name, "skipped", "this commit has no such case")
            elif not case.device and (key := listing.found[case.benchmark].get("setup_cache_key")):
                users.setdefault(key, []).append(case)
        caches: dict[str, str] = {}
        for key, group in users.items():
            own_timeout = listing.found[group[0].benchmark].get("setup_cache_timeout")
            if key not in self._caches:
                timeout = own_timeout or max(map(plan.timeout, group))
                self._caches[key] = self._fill_cache(key, group[0].benchmark, plan, timeout)
            if isinstance(made := self._caches[key], Path):
                caches |= {case.benchmark: str(made) for case in group}
            else:
                absent |= {case.name: CaseResult(case.name, "failed", made) for case in group}
        launch = worker_launch(self._python, self.root, plan.attributes.get("cpu_affinity"))
        return Side(launch, replace(plan, caches=caches), absent)

    def _fill_cache(self, key: str, benchmark: str, plan: Plan, timeout: float) -> Path | str:
        """Return the folder in which a `setup_cache` has run, or why it has failed."""
        folder = Path(tempfile.mkdtemp(dir=self._python.env["TMPDIR"]))
        options = json.dumps({"cpu_affinity": plan.attributes.get("cpu_affinity")})
        command = self._python.with_args("setup_cache", str(self.root), benchmark, options)
        start = time.monotonic()
        status, output = run_to_end(command, folder, timeout)
        self.durations[f"<setup_cache {key}>"] = round(time.monotonic() - start, 3)
        if status == 0:
            return folder
        if status is None:
            return f"{describe_timeout(timeout)} (in setup_cache)"
        last = output.strip().rpartition("\n")[2]
        return f"{last if last and status > 0 else describe_exit(status)} (in setup_cache)"


@contextlib.contextmanager
def local_suite(root: Path, sources: Sequence[Path] = ()) -> Iterator[Suite]:
    """Find a suite in this Python, which imports from `sources` first."""
    python = this_python(sources)
    with tempfile.TemporaryDirectory(prefix="flopwatch-") as scratch:
        own = {"TMPDIR": scratch, PLACES: json.dumps({"tree": None, "caches": scratch})}
        suite = Suite(replace(python, env={**python.env, **own}), root.absolute(), 60.0)
        if suite.trouble:
            raise BrokenSuite(suite.trouble)
        yield suite
