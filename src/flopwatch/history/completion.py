"""Which commits a machine has completed."""

from collections.abc import Sequence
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


def completed_commit(log: Path, filters: Sequence[str]) -> str | None:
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
        covers = not gist.filters or (filters and gist.filters.issuperset(filters))
        if gist.kind == "run" and gist.purpose == "history" and gist.finished and covers:
            commit = stored
        elif gist.kind == "build-failure" and not gist.retry:
            commit = gist.commit
        elif gist.kind == "removal" and gist.benchmarks is None:
            commit = None
    return commit


def completed_commits(machine_dir: Path, filters: Sequence[str]) -> set[str]:
    files = (*machine_dir.glob("*-*.json"), *machine_dir.glob("*-*.jsonl"))
    logs = {path.with_suffix(".jsonl") for path in files}
    return set(filter(None, (completed_commit(log, filters) for log in logs)))


def is_begun(log: Path) -> bool:
    """Say whether this machine has ever tried the log's commit, and `asv rm` has not undone it."""
    if log.with_suffix(".json").exists():
        return True
    return log.exists() and [gist.kind for gist in _gists(log)][-1:] != ["removal"]
