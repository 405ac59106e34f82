"""Which commits a machine has completed."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path

import msgspec

from flopwatch.core.case import selector
from flopwatch.core.redaction import redact
from flopwatch.store.entries import BuildFailure, Note, Removal, RunHead
from flopwatch.store.log import entries_of, parts_of
from flopwatch.store.order import Stamp, Tombstone
from flopwatch.store.result_file import read_result
from flopwatch.store.stored_json import Damaged


class _Outcome(msgspec.Struct, gc=False):
    name: str
    status: str


class _Run(RunHead, frozen=True, kw_only=True):
    cases: tuple[_Outcome, ...] = ()

    def covers(self, filters: Sequence[str]) -> bool:
        """Say whether this run was meant to measure all that `filters` select."""
        same = (each in self.filters or redact(each) in self.filters for each in filters)
        asked = not self.filters or (bool(filters) and all(same))
        return self.purpose == "history" and asked


class Retry(Enum):
    """What counts as left to do, beside a run that did not finish."""

    NOTHING = auto()
    NO_VALUE = auto()
    """A commit with no good value at all, since the configuration or the suite may be to blame."""
    ANY_FAILURE = auto()


_DECODER: msgspec.json.Decoder[_Run | Note] = msgspec.json.Decoder(_Run | Note)


class Completion:
    """What one commit's result file and run log say of the work that is done on it."""

    def __init__(self, log: Path) -> None:
        self._file = log.with_suffix(".json")
        # The history's reader names the lines that cannot be read.
        entries = (e for part in parts_of(log) for e in entries_of(part, _DECODER, lambda _: None))
        self._entries = sorted(entries, key=lambda entry: entry.time)
        self._runs = [entry for entry in self._entries if isinstance(entry, _Run)]
        self._removals = [entry for entry in self._entries if isinstance(entry, Removal)]
        self._unbuilt = any(isinstance(entry, BuildFailure) for entry in self._entries)
        # In a stored history, an empty log marks a run that was killed. One with only a nightly
        # run, a confirmation or a removal says nothing of where the result file came from.
        tried = self._unbuilt or any(run.purpose != "nightly" for run in self._runs)
        self._killed = (log.exists() and not (self._entries and log.stat().st_size)) or any(
            entry.after_kill for entry in self._entries
        )
        self._from_stock_asv = not tried and not self._killed

    def commit(self, filters: Sequence[str] = (), retry: Retry = Retry.NOTHING) -> str | None:
        """Return the commit if nothing is left to do, for the cases that `filters` select.

        A quick run, one that was cut short and a failed download all leave something to do.
        """
        try:
            stored = read_result(self._file).commit_hash
        except Damaged:
            stored = None
        # Removing one benchmark from the whole history must not start a backlog unasked.
        asked = filters or retry is not Retry.NOTHING
        removals = [each for each in self._removals if each.benchmarks is None or asked]
        commit = stored if self._from_stock_asv and not removals else None
        for entry in self._left_by(removals):
            match entry:
                case _Run(finished=True) if entry.covers(filters):
                    commit = stored if _is_enough(entry, filters, retry) else commit
                case BuildFailure(retry=False) if retry is Retry.NOTHING:
                    commit = entry.commit
        return commit

    def _left_by(self, removals: Sequence[Removal]) -> list[_Run | BuildFailure]:
        attempts = [entry for entry in self._entries if isinstance(entry, _Run | BuildFailure)]
        tombstones = [Tombstone.of(removal, map(Stamp.of, attempts)) for removal in removals]
        return [entry for entry in attempts if not any(t.hides(entry.time) for t in tombstones)]

    def is_provisional(self) -> bool:
        """Say whether the result file may hold values from a quick or interrupted run."""
        if self._from_stock_asv or self.commit():
            return False
        return not self._runs or any(r.purpose == "quick" or not r.finished for r in self._runs)

    def is_begun(self, filters: Sequence[str]) -> bool:
        """Say whether this machine has set out to complete the commit. `asv find` does not."""
        stored = self._file.exists()
        if self._from_stock_asv:
            return stored
        if self._removals and not self._left_by(self._removals) and not stored:
            return False
        return self._killed or self._unbuilt or any(run.covers(filters) for run in self._runs)


def _is_enough(run: _Run, filters: Sequence[str], retry: Retry) -> bool:
    if not filters and retry is Retry.NOTHING:
        return True
    matches = selector(filters)
    found = {case.status for case in run.cases if matches(case.name)}
    if "failed" in found and retry is not Retry.NOTHING:
        return retry is Retry.NO_VALUE and "ok" in found
    return bool(found)


def completed_commits(machine_dir: Path, filters: Sequence[str]) -> set[str]:
    files = (*machine_dir.glob("*-*.json"), *machine_dir.glob("*-*.jsonl"))
    logs = {path.with_suffix(".jsonl") for path in files if not re.search(r"~\d+$", path.stem)}
    return set(filter(None, (Completion(log).commit(filters) for log in logs)))
