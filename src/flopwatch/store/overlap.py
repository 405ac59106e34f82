"""Count each value of a commit once, and hide those that `asv rm` removed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from flopwatch.core.case import benchmark_of
from flopwatch.store.catalog import Catalog
from flopwatch.store.history import Points, StoredRun
from flopwatch.store.order import Tombstone


def without_logged(runs: Sequence[StoredRun]) -> list[StoredRun]:
    """Drop from one commit's result files what its run log says in more detail."""
    logged = [run for run in runs if run.logged]
    written = [run for run in logged if run.purpose != "nightly"]
    if not written:
        return list(runs)
    known = np.concatenate([_fingerprints(run.points) for run in written])
    for run in runs:
        if not run.logged:
            points = run.points[~np.isin(_fingerprints(run.points), known)]
            failed = {
                name: reason
                for name, reason in run.failed.items()
                if not any(name in other.failed or name in other.skipped for other in written)
            }
            if len(points) or failed:
                logged.append(replace(run, points=points, failed=failed, skipped={}, partial=True))
    return logged


def _fingerprints(points: Points) -> NDArray[np.int64]:
    """The case and its value in single precision: asv's median may differ in the last bit."""
    with np.errstate(over="ignore"):
        bits = points["value"].astype(np.float32).view(np.uint32)
    return np.asarray(points["case"].astype(np.int64) << 32 | bits, np.int64)


def without_copies(runs: Sequence[StoredRun]) -> list[StoredRun]:
    """Drop what one result file repeats of another: the same case, start time and value."""
    files = sorted((run for run in runs if not run.logged), key=lambda run: run.time)
    if len(files) < 2:
        return list(runs)
    kept = [run for run in runs if run.logged]
    seen: set[tuple[object, ...]] = set()
    for run in files:
        keys = run.points[["case", "time", "value"]].tolist()
        fresh = np.array([key not in seen for key in keys], bool)
        if fresh.any() or (run.time, *run.failed) not in seen:
            kept.append(replace(run, points=run.points[fresh], partial=not fresh.all()))
        seen.update([*keys, (run.time, *run.failed)])
    return kept


def without_removed(
    runs: Iterable[StoredRun], tombstone: Tombstone, catalog: Catalog
) -> list[StoredRun]:
    removal = tombstone.removal

    def covers(benchmark: str) -> bool:
        return removal.benchmarks is None or benchmark in removal.benchmarks

    def others(reasons: Mapping[str, str]) -> Mapping[str, str]:
        return {k: v for k, v in reasons.items() if not covers(benchmark_of(k))}

    kept = []
    for run in runs:
        hidden = [
            tombstone.hides(time) and covers(catalog.benchmark_of(case))
            for case, time in run.points[["case", "time"]].tolist()
        ]
        left = replace(run, points=run.points[~np.array(hidden, bool)])
        left = replace(left, changes=run.changes[np.isin(run.changes["case"], left.points["case"])])
        if tombstone.hides(run.time):
            left = replace(left, skipped=others(run.skipped), failed=others(run.failed))
        if len(left.points) or left.failed or left.skipped:
            kept.append(left)
    return kept
