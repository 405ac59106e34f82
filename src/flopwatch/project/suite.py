"""A folder of benchmarks, as one installation finds it."""

import re
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from asv_runner.benchmarks._base import code_fingerprint

from flopwatch.asv_plugin.processes import fill_cache
from flopwatch.core.case import Case
from flopwatch.core.records import CaseResult
from flopwatch.measure.process import Launch
from flopwatch.measure.turns import Side
from flopwatch.project import discovery as local
from flopwatch.worker.plan import Plan

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class Suite:
    """`trouble` says why it cannot be imported, if it cannot."""

    def __init__(self, python: Launch, root: Path, timeout: float) -> None:
        self.trouble = ""
        self._python = python
        self._root = root
        self._timeout = timeout
        self._found: dict[str, local.Description] = {}
        # Both sides then spell a set among the parameters alike.
        seeded = replace(python, env={"PYTHONHASHSEED": "1", **python.env})
        try:
            self._found = {b["name"]: b for b in local.discover(seeded, root)}
        except local.BrokenSuite as error:
            self.trouble = str(error)

    @property
    def cases(self) -> list[Case]:
        return [c for b in self._found.values() for c in local.cases_of(b, self._timeout)]

    @property
    def sources(self) -> dict[str, str]:
        """A digest of each benchmark's code and setups, without comments and layout."""
        return {name: code_fingerprint(found["code"]) for name, found in self._found.items()}

    def spell_like(self, other: "Suite") -> None:
        """A parameter's `repr` may hold an address. It is then known by its place in the list."""
        for name in self._found.keys() & other._found.keys():
            axes = self._found[name]["params"], other._found[name]["params"]
            for ours, theirs in zip(*axes, strict=False):
                for place, (own, text) in enumerate(zip(ours, theirs, strict=False)):
                    if text not in ours and _ADDRESS.sub("", own) == _ADDRESS.sub("", text):
                        ours[place] = text

    def side(self, cases: Iterable[Case], other: "Suite") -> Side:
        """Get ready to run `cases`, which includes running their `setup_cache`.

        If one module of the suite cannot be imported here, the cases of the others still run.
        """
        listing = other if self.trouble else self
        present = {case.name for case in listing.cases}
        absent: dict[str, CaseResult] = {}
        users: dict[str, list[Case]] = {}
        for case in cases:
            if case.name not in present:
                absent[case.name] = CaseResult(case.name, "skipped", "this commit has no such case")
            elif not case.device and (key := listing._found[case.benchmark].get("setup_cache_key")):
                users.setdefault(key, []).append(case)
        caches: dict[str, str] = {}
        for group in users.values():
            first = group[0].benchmark
            own_timeout = listing._found[first].get("setup_cache_timeout")
            timeout = own_timeout or max(case.timeout for case in group)
            folder = tempfile.mkdtemp(dir=self._python.env["TMPDIR"])
            if failure := fill_cache(self._python, (str(self._root), first, "{}"), folder, timeout):
                absent |= {c.name: CaseResult(c.name, "failed", failure.reason) for c in group}
            else:
                caches |= {case.benchmark: folder for case in group}
        return Side(local.worker_launch(self._python, self._root), Plan(caches=caches), absent)
