"""Which commits a machine has completed."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path

import msgspec

from flopwatch.history.result_file import read_result
from flopwatch.history.stored_json import Damaged


class _Gist(msgspec.Struct):
    """The little of a log entry that matters here. Skipping its cases saves most of the time."""

    kind: str
    time: int
    commit: str
    purpose: str = "history"
    finished: bool = True
    filters: frozenset[str] = frozenset()
    retry: bool = True
    benchmarks: list[str] | None = None
    cases: msgspec.Raw = msgspec.field(default_factory=lambda: msgspec.Raw(b"[]"))

    def covers(self, filters: Sequence[str]) -> bool:
        """Say whether this is a run that was meant to measure all that `filters` select."""
        asked = not self.filters or (bool(filters) and self.filters.issuperset(filters))
        return self.kind == "run" and self.purpose == "history" and asked

    def statuses(self, filters: Sequence[str]) -> set[str]:
        cases = msgspec.json.decode(self.cases, type=list[_Outcome])
        return {c.status for c in cases if any(re.search(f, c.name) for f in filters or [""])}


class _Outcome(msgspec.Struct):
    name: str = ""
    status: str = ""


class Retry(Enum):
    """What counts as left to do, beside a run that did not finish."""

    NOTHING = auto()
    NO_VALUE = auto()
    """A commit with no good value at all, since the configuration or the suite may be to blame."""
    ANY_FAILURE = auto()


_DECODER = msgspec.json.Decoder(_Gist)


def _gists(log: Path) -> list[_Gist]:
    gists = []
    with log.open(encoding="utf-8-sig", errors="replace") as lines:
        for line in lines:
            try:
                gists.append(_DECODER.decode(line))
            except (ValueError, RecursionError):
                continue  # the history's reader names such lines
    return sorted(gists, key=lambda gist: gist.time)


def completed_commit(log: Path, filters: Sequence[str], retry: Retry = Retry.NOTHING) -> str | None:
    """Return the log's commit if nothing is left to do for it, for the cases that `filters` select.

    A quick run, one that was cut short and a failed download all leave something to do. A result
    file with no log comes from stock asv, and counts.
    """
    try:
        stored = read_result(log.with_suffix(".json")).commit_hash
    except Damaged:
        stored = None
    if not log.exists():
        return stored
    gists = _gists(log)
    commit = stored if gists and all(gist.kind == "confirmation" for gist in gists) else None
    for gist in gists:
        if gist.covers(filters) and gist.finished:
            commit = stored if _is_enough(gist, filters, retry) else commit
        elif gist.kind == "build-failure" and not gist.retry and retry is Retry.NOTHING:
            commit = gist.commit
        elif gist.kind == "removal":
            # Removing one benchmark from the whole history must not start a backlog unasked.
            asked = filters or retry is not Retry.NOTHING
            commit = None if asked or gist.benchmarks is None else commit
    return commit


def _is_enough(run: _Gist, filters: Sequence[str], retry: Retry) -> bool:
    if not filters and retry is Retry.NOTHING:
        return True
    found = run.statuses(filters)
    if "failed" in found and retry is not Retry.NOTHING:
        return retry is Retry.NO_VALUE and "ok" in found
    return bool(found)


def is_provisional(log: Path) -> bool:
    """Say whether the result file may hold values from a quick or interrupted run."""
    if not log.exists() or completed_commit(log, ()):
        return False
    runs = [gist for gist in _gists(log) if gist.kind == "run"]
    return not runs or any(run.purpose == "quick" or not run.finished for run in runs)


def completed_commits(machine_dir: Path, filters: Sequence[str]) -> set[str]:
    files = (*machine_dir.glob("*-*.json"), *machine_dir.glob("*-*.jsonl"))
    logs = {path.with_suffix(".jsonl") for path in files}
    return set(filter(None, (completed_commit(log, filters) for log in logs)))


def is_begun(log: Path, filters: Sequence[str]) -> bool:
    """Say whether this machine has set out to complete the commit. `asv find` does not."""
    stored = log.with_suffix(".json").exists()
    if not log.exists():
        return stored
    gists = [gist for gist in _gists(log) if gist.kind != "confirmation"]
    if gists and gists[-1].kind == "removal" and not stored:
        return False
    return not gists or any(g.covers(filters) or g.kind == "build-failure" for g in gists)
