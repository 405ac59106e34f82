"""Read any asv results folder, with its run logs if it has them, into one History."""

import gc
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec import structs

from flopwatch.core.errors import UserError
from flopwatch.store.entries import BuildFailure, Confirmation, Removal
from flopwatch.store.folder import Folder
from flopwatch.store.history import History, Points, Reading, Runner, Series, StoredCase, StoredRun
from flopwatch.store.order import Tombstone
from flopwatch.store.overlap import without_copies, without_logged, without_removed
from flopwatch.store.renames import new_name, with_renames
from flopwatch.store.timeline import order_commits


def read_history(
    results_dir: Path,
    repo: Path | None = None,
    branches: Sequence[str] = (),
    commits: Container[str] | None = None,
    prefixes: Container[str] | None = None,
    renamed: Mapping[str, str] | None = None,
) -> History:
    """Read everything, or only `commits`. Nothing in the folder is changed.

    With `prefixes`, only the files whose names start with those eight digits are opened.
    """
    if not results_dir.is_dir():
        raise UserError(f"there are no results in {results_dir}; `flopwatch track` makes some")
    gc.disable()  # parsing makes millions of objects and no cycles
    try:
        folder = Folder(results_dir, commits, prefixes)
    finally:
        gc.enable()
    notes = sorted(folder.notes, key=lambda entry: (entry.time, entry.id))

    runs, copies, removed = _each_value_once(folder, [n for n in notes if isinstance(n, Removal)])
    runs.sort(key=lambda run: (run.time, run.commit, run.runner, run.points["value"].tobytes()))
    cases, confirmations = folder.catalog.cases(), [n for n in notes if isinstance(n, Confirmation)]
    if renamed:
        runs, cases = with_renames(runs, cases, renamed)
        confirmations = [
            structs.replace(each, cases=tuple(new_name(name, renamed) for name in each.cases))
            for each in confirmations
        ]
    dates: dict[str, int] = {}
    for run in runs:
        dates.setdefault(run.commit, run.commit_date)
    timeline = order_commits(dates, repo, branches)
    runs.sort(key=lambda run: timeline.positions[run.commit])

    left_out = tuple(sorted(set(folder.left_out)))
    return History(
        timeline=timeline,
        runs=tuple(runs),
        cases=cases,
        series=tuple(_series(runs, cases)),
        confirmations=tuple(confirmations),
        build_failures=tuple(note for note in notes if isinstance(note, BuildFailure)),
        reading=Reading(folder.files, folder.logs, _count(runs), copies, removed, left_out),
    )


def _count(runs: Iterable[StoredRun]) -> int:
    return sum(len(run.points) for run in runs)


def _each_value_once(folder: Folder, removals: list[Removal]) -> tuple[list[StoredRun], int, int]:
    """Return the runs, and how many values were copies and how many were removed."""
    tombstones: dict[tuple[Runner, str], list[Tombstone]] = {}
    for removal in removals:
        key = (Runner(removal.machine, removal.environment), removal.commit)
        tombstones.setdefault(key, []).append(Tombstone.of(removal, folder.stamps[key]))
    runs = []
    copies = removed = 0
    for key, group in folder.runs.items():
        distinct = without_copies(group)
        copies += _count(group) - _count(distinct)
        whole = left = without_logged(distinct)
        if key in tombstones:
            # Removals go first: a later value in the file may equal a removed one in the log.
            for tombstone in tombstones[key]:
                distinct = without_removed(distinct, tombstone, folder.catalog)
            left = without_logged(distinct)
            removed += max(0, _count(whole) - _count(left))
        runs += left
    return runs, copies, removed


def _series(runs: Sequence[StoredRun], cases: Sequence[StoredCase]) -> Iterator[Series]:
    parts: dict[Runner, list[Points]] = {}
    for index, run in enumerate(runs):
        run.points["run"] = index
        parts.setdefault(run.runner, []).append(run.points)
    for runner in sorted(parts):
        points = np.concatenate(parts[runner], dtype=parts[runner][0].dtype)
        points = points.take(np.argsort(points["case"], kind="stable"))
        pieces = np.split(points, np.flatnonzero(np.diff(points["case"])) + 1)
        found = [Series(runner, cases[piece["case"][0]], piece) for piece in pieces if len(piece)]
        yield from sorted(found, key=lambda series: (series.case.name, series.case.version))
