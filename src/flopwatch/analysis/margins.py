"""The one rule for comparing two stored runs, behind `asv compare` and the site's Compare.

Where pairs link the two commits, the ratio is theirs and must stand out from their error.
Elsewhere it is that of the stored values, and must stand out from the series' own noise.
"""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from flopwatch.analysis.code_only import CodeOnly
from flopwatch.core.git import GitError, git
from flopwatch.core.records import Change
from flopwatch.core.settings import Project
from flopwatch.stats.margin import SURE, margins, run_to_run
from flopwatch.store.history import History, Points, Runner
from flopwatch.store.reader import read_history

_RUNS_FOR_NOISE = 30

FIGURES = np.dtype([("chain", "<i4"), ("level", "<f8"), ("paired", "<f8"), ("noise", "<f4")])
"""Of a point. A margin's square is the difference of two `paired`, or the sum of two `noise`."""


@dataclass(frozen=True)
class Gap:
    """`margin` is a log-ratio. `ratio` is the paired one, if there is one."""

    margin: float
    ratio: float | None = None

    @classmethod
    def of(cls, change: Change) -> Gap:
        return cls(SURE * (change.error or 0.0), change.ratio)

    @classmethod
    def between(cls, old: np.void, new: np.void, *, may_link: bool) -> Gap:
        if may_link and old["chain"] == new["chain"]:
            ratio = math.exp(min(700, new["level"] - old["level"]))
            return cls(math.sqrt(abs(new["paired"] - old["paired"])), ratio)
        return cls(math.sqrt(old["noise"] + new["noise"]))

    def stands_out(self, ratio: float) -> bool:
        return ratio <= 0 or abs(math.log(ratio)) > self.margin


class Margins:
    """One runner's."""

    def __init__(self, history: History, runner: Runner, line: CodeOnly) -> None:
        self._line = line
        self._between = np.zeros(len(history.cases))
        self._runs = np.zeros(len(history.cases), np.intp)
        for series in history.series:
            if series.runner == runner:
                values, case = series.points["value"], series.points["case"][0]
                values = values[~series.points["single"]]
                self._between[case], self._runs[case] = run_to_run(values), len(values)

    def figures(self, points: Points) -> NDArray[np.void]:
        _, states = self._line.at_runs(points)
        figures = np.zeros(len(points), FIGURES)
        figures["chain"], figures["level"] = states["chain"], states["level"]
        figures["paired"] = SURE**2 * states["variance"]
        cases, widths = points["case"], points["width"].astype(np.float64)
        figures["noise"] = margins(self._between[cases], self._runs[cases], widths) ** 2
        return figures


def gaps_between(history: History, old: str, new: str) -> dict[tuple[str, str], Gap]:
    """Return the gap of each case that both commits have, by its name and its environment's."""
    gaps = {}
    for runner, indices in history.runs_of.items():
        found = Margins(history, runner, CodeOnly(history, runner))
        sides: list[dict[int, np.void]] = [{}, {}]
        for run in (history.runs[index] for index in indices):
            for side, commit in zip(sides, (old, new), strict=True):
                if run.commit == commit and run.purpose != "nightly":
                    fresh = dict(
                        zip(run.points["case"].tolist(), found.figures(run.points), strict=True)
                    )
                    side.update(fresh | side if run.purpose == "quick" else fresh)
        for case in sides[0].keys() & sides[1]:
            gap = Gap.between(sides[0][case], sides[1][case], may_link=old != new)
            gaps[history.cases[case].name, runner.environment] = gap
    return gaps


def stored_gaps(
    project: Project, machine: str, old: str, new: str, notable: Collection[tuple[str, str]]
) -> dict[tuple[str, str], Gap]:
    """Read only the commits between the two, unless their pairs leave a `notable` case open."""
    folder, repo = project.results_dir / machine, project.local_repo
    if not folder.is_dir():
        folder = project.results_dir
    between = {old[:8], new[:8], *_commits(repo, f"{old}...{new}")}
    history = read_history(folder, repo, project.branches, prefixes=between)
    gaps = gaps_between(history, old, new)
    if all(key in gaps and gaps[key].ratio for key in notable):
        return gaps
    # Pairs may link the two by way of any commit. Noise shows in the runs before them.
    stored = {path.name[:8] for path in folder.glob("*.json")} - between
    earlier = [commit for commit in _commits(repo, old, new) if commit in stored]
    is_enough = len(earlier) > _RUNS_FOR_NOISE and not any(run.partner for run in history.runs)
    prefixes = between.union(earlier[:_RUNS_FOR_NOISE]) if is_enough else None
    return gaps_between(read_history(folder, repo, project.branches, prefixes=prefixes), old, new)


def _commits(repo: Path | None, *revisions: str) -> list[str]:
    """List the starts of their hashes, newest first."""
    with suppress(GitError):
        listed = git(repo, "rev-list", "--first-parent", *revisions) if repo else ""
        return [commit[:8] for commit in listed.split()]
    return []
