"""The one analysis behind `flopwatch regressions` and the site."""

import math
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from flopwatch.analysis.code_only import CodeOnly
from flopwatch.analysis.events import Event, find_events
from flopwatch.analysis.outliers import settled_shifts, with_recovery
from flopwatch.analysis.paired_shifts import PairedSeries
from flopwatch.analysis.rules import Rules
from flopwatch.analysis.runners import RunnerState, live_series, runner_states
from flopwatch.analysis.shifts import Shift, trace
from flopwatch.core.errors import UserError
from flopwatch.core.settings import Project
from flopwatch.stats.verdicts import THRESHOLD
from flopwatch.store.history import History, Points, Runner, Series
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
    code_only: Mapping[Runner, CodeOnly]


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
    lines = {runner: CodeOnly(history, runner) for runner in history.runs_of}
    shifts: dict[Series, dict[object, Shift]] = {}
    worse: dict[object, Shift] = {}
    for branch, shift in _all_shifts(history, rules, lines):
        series, key = shift.series, (shift.series, shift.span, shift.pair)
        shifts.setdefault(series, {}).setdefault(key, shift)
        counts = history.positions[shift.span[0]] >= rules.start(series.case, branch)
        # Branches share their early steps. One that any branch still has is not recovered.
        known = worse.get(key)
        if shift.size > 0 and series in live and counts and (known is None or known.recovered):
            worse[key] = shift
    return Findings(
        project=project,
        history=history,
        rules=rules,
        runners=tuple(runners),
        live=frozenset(live),
        shifts={series: list(found.values()) for series, found in shifts.items()},
        events=tuple(find_events(history, list(worse.values()), rules, project)),
        code_only=lines,
    )


def _all_shifts(
    history: History, rules: Rules, lines: Mapping[Runner, CodeOnly]
) -> Iterator[tuple[str, Shift]]:
    """Pairs give the changes in the code. Steps are sought in what is left of a series."""
    quick = np.array([run.purpose == "quick" for run in history.runs], bool)
    for branch, members in history.timeline.branches.items():
        usable = np.isin(history.positions, list(members)) & ~quick
        for runner, of_runner in groupby(history.series, key=lambda series: series.runner):
            traces = []
            paired: dict[Series, PairedSeries] = {}
            for series in of_runner:
                points = _measured(series.points.compress(usable[series.points["run"]]))
                higher = rules.higher_is_better(series.case)
                if len(points) and not lines[runner].is_empty:
                    paired[series] = PairedSeries(series, points, lines[runner], members)
                    smallest = math.log1p(rules.threshold(series.case, branch, THRESHOLD))
                    shifts = list(paired[series].shifts(smallest, not higher))
                    yield from ((branch, shift) for shift in with_recovery(shifts, smallest))
                    points = paired[series].rest()
                if len(points) > 1:
                    threshold = rules.threshold(series.case, branch)
                    positions = history.positions[points["run"]]
                    traces += trace(series, points, positions, threshold, higher)
            for shift in settled_shifts(traces):
                found = paired.get(shift.series)
                rises = not rules.higher_is_better(shift.series.case)
                yield branch, found.restored(shift, rises) if found else shift


def _measured(points: Points) -> Points:
    """Leave out single calls, unless the benchmark is so slow that it is always timed that way."""
    single = points["single"]
    return points.compress(~single) if 0 < single.sum() <= len(points) / 2 else points
