"""The one analysis behind `flopwatch regressions` and the site."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from flopwatch.analysis.events import Event, find_events
from flopwatch.analysis.outliers import settled_shifts
from flopwatch.analysis.rules import Rules
from flopwatch.analysis.runners import RunnerState, live_series, runner_states
from flopwatch.analysis.shifts import Shift, Span, trace
from flopwatch.core.errors import UserError
from flopwatch.core.settings import Project
from flopwatch.store.history import History, Points, Series
from flopwatch.store.reader import read_history


@dataclass(frozen=True, eq=False)
class Findings:
    """`shifts` has every step, for the better too. Only `live` series raise events."""

    project: Project
    history: History
    rules: Rules
    runners: tuple[RunnerState, ...]
    live: frozenset[Series]
    shifts: Mapping[Series, list[Shift]]
    events: tuple[Event, ...]


def analyse_project(project: Project, commits: Container[str] | None = None) -> Findings:
    """Read a project's results, or those of `commits`, and find what changed."""
    history = read_history(project.results_dir, project.local_repo, project.branches, commits)
    if not history.runs:
        damaged = "".join(
            f"\n  {item.path}: {item.reason}" for item in history.reading.left_out[:20]
        )
        which = "" if commits is None else " for those commits"
        raise UserError(f"there are no results to read in {project.results_dir}{which}{damaged}")
    elsewhere = not project.results_dir.is_relative_to(project.config.parent)
    if elsewhere and project.repo and history.timeline.repo is None:
        # These are another project's results, so ours must not lend them its name and links.
        project = replace(project, name="", project_url=None, commit_url=None)
    return analyse(history, project)


def analyse(history: History, project: Project) -> Findings:
    rules = Rules(project, history.timeline)
    runners = runner_states(history)
    live = live_series(history, runners)
    shifts: dict[Series, dict[Span, Shift]] = {}
    worse: dict[tuple[Series, Span], Shift] = {}
    for branch, shift in _all_shifts(history, rules):
        series = shift.series
        shifts.setdefault(series, {}).setdefault(shift.span, shift)
        counts = history.positions[shift.span[0]] >= rules.start(series.case, branch)
        # Branches share their early steps. One that any branch still has is not recovered.
        known = worse.get((series, shift.span))
        if shift.size > 0 and series in live and counts and (known is None or known.recovered):
            worse[series, shift.span] = shift
    return Findings(
        project=project,
        history=history,
        rules=rules,
        runners=tuple(runners),
        live=frozenset(live),
        shifts={series: list(found.values()) for series, found in shifts.items()},
        events=tuple(find_events(history, list(worse.values()), rules, project)),
    )


def _all_shifts(history: History, rules: Rules) -> Iterator[tuple[str, Shift]]:
    quick = np.array([run.purpose == "quick" for run in history.runs], bool)
    for branch, members in history.timeline.branches.items():
        usable = np.isin(history.positions, list(members)) & ~quick
        for _, of_runner in groupby(history.series, key=lambda series: series.runner):
            traces = []
            for series in of_runner:
                points = _measured(series.points.compress(usable[series.points["run"]]))
                if len(points) > 1:
                    threshold = rules.threshold(series.case, branch)
                    higher = rules.higher_is_better(series.case)
                    positions = history.positions[points["run"]]
                    traces += trace(series, points, positions, threshold, higher)
            for shift in settled_shifts(traces):
                yield branch, shift


def _measured(points: Points) -> Points:
    """Leave out single calls, unless the benchmark is so slow that it is always timed that way."""
    single = points["single"]
    return points.compress(~single) if 0 < single.sum() <= len(points) / 2 else points
