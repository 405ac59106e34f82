"""Let the series of a renamed benchmark go on under its new name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from flopwatch.core.case import case_name
from flopwatch.store.history import StoredCase, StoredRun


def new_name(name: str, renamed: Mapping[str, str]) -> str:
    """A key is a benchmark, or the class or module that starts its name. Renames may chain."""
    for _ in renamed:
        olds = (
            old
            for old, new in renamed.items()
            if _is_in(name, old) and not _is_below(name, new, old)
        )
        if (old := max(olds, key=len, default=None)) is None:
            break
        name = renamed[old] + name[len(old) :]
    return name


def _is_in(name: str, owner: str) -> bool:
    return name == owner or name.startswith((f"{owner}.", f"{owner}("))


def _is_below(name: str, new: str, old: str) -> bool:
    """A module that has become a package has its new names within the old one."""
    return _is_in(new, old) and _is_in(name, new)


def with_renames(
    runs: Sequence[StoredRun], cases: Sequence[StoredCase], renamed: Mapping[str, str]
) -> tuple[list[StoredRun], tuple[StoredCase, ...]]:
    """`runs` are in order of time.

    asv's version covers the name, so the last one under an old name joins the first under the next.
    """
    first = np.full(len(cases), len(runs))
    for index, run in reversed(list(enumerate(runs))):
        first[run.points["case"]] = index
    benchmarks = {case.benchmark.name: case.benchmark for case in cases}
    numbers, named = np.arange(len(cases)), list(cases)
    latest: dict[str, int] = {}
    for number in np.argsort(first, kind="stable").tolist():
        case = cases[number]
        name = new_name(case.benchmark.name, renamed)
        benchmark = benchmarks.get(name) or replace(case.benchmark, name=name)
        named[number] = replace(case, name=case_name(name, case.params), benchmark=benchmark)
        if first[number] < len(runs):
            previous = latest.get(named[number].name, number)
            if cases[previous].name != case.name:
                numbers[numbers == previous] = number
            latest[named[number].name] = number

    former: dict[str, list[str]] = {}
    for old, new in zip(cases, named, strict=True):
        former.setdefault(new.name, []).extend([old.name] * (old.name != new.name))

    def renumbered(run: StoredRun) -> StoredRun:
        points, changes = run.points.copy(), run.changes.copy()
        points["case"], changes["case"] = numbers[points["case"]], numbers[changes["case"]]
        return replace(
            run,
            points=points,
            changes=changes,
            skipped={names[name]: reason for name, reason in run.skipped.items()},
            failed={names[name]: reason for name, reason in run.failed.items()},
            speedups={int(numbers[case]): each for case, each in run.speedups.items()},
            why={int(numbers[case]): each for case, each in run.why.items()},
        )

    unvalued = {name for run in runs for name in (*run.skipped, *run.failed)}
    names = {name: new_name(name, renamed) for name in unvalued}
    return list(map(renumbered, runs)), tuple(
        replace(case, former_names=tuple(former[case.name])) for case in named
    )
