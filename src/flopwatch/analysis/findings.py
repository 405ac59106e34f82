"""The one analysis behind `flopwatch regressions` and the site."""

import math
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from flopwatch.analysis.code_only import CodeOnly
from flopwatch.analysis.endings import Endings
from flopwatch.analysis.events import Event, find_events
from flopwatch.analysis.labels import runner_labels
from flopwatch.analysis.outliers import settled_shifts
from flopwatch.analysis.paired_shifts import PairedSeries
from flopwatch.analysis.recovery import followed
from flopwatch.analysis.rules import Rules
from flopwatch.analysis.runners import RunnerState, runner_states
from flopwatch.analysis.shifts import Shift, trace
from flopwatch.core.case import ERROR_UNIT
from flopwatch.core.errors import UserError
from flopwatch.core.settings import Project
from flopwatch.stats.verdicts import THRESHOLD
from flopwatch.store.entries import now
from flopwatch.store.history import History, Points, Runner, Series
from flopwatch.store.reader import read_history
from flopwatch.store.renames import new_name


@dataclass(frozen=True, eq=False)
class Findings:
    """`shifts` has every step, for the better too. States hold at the time `today`."""

    project: Project
    history: History
    rules: Rules
    runners: tuple[RunnerState, ...]
    endings: Endings
    shifts: Mapping[Series, list[Shift]]
    events: tuple[Event, ...]
    code_only: Mapping[Runner, CodeOnly]
    today: int

    @cached_property
    def numbers(self) -> dict[Runner, int]:
        return {state.runner: index for index, state in enumerate(self.runners)}

    @cached_property
    def labels(self) -> dict[Runner, str]:
        return runner_labels({state.runner: state.hardware for state in self.runners})


def read_project(project: Project, commits: Container[str] | None = None) -> History:
    """Read a project's results, or those of `commits`. There must be some."""
    folder, renamed = project.results_dir, project.settings.renamed
    history = read_history(folder, project.local_repo, project.branches, commits, renamed=renamed)
    if not history.runs:
        notes = [f"{item.path}: {item.reason}" for item in history.reading.left_out[:20]]
        notes += [
            f"{each.commit[:8]} could not be built on {each.machine}: {each.reason}"
            for each in history.build_failures[-1:]
        ]
        which = "" if commits is None else " for those commits"
        raise UserError("\n  ".join([f"there are no results to read in {folder}{which}", *notes]))
    return history


def analyse_project(project: Project, commits: Container[str] | None = None) -> Findings:
    history = read_project(project, commits)
    elsewhere = not project.results_dir.is_relative_to(project.config.parent)
    if elsewhere and project.repo and history.timeline.repo is None:
        # These are another project's results, so ours must not lend them its name and links.
        project = replace(project, name="", project_url=None, commit_url=None)
    return analyse(history, project, now())


def analyse(history: History, project: Project, today: int) -> Findings:
    rules = Rules(project, history.timeline)
    names = {series.case.benchmark.name for series in history.series}
    rules.warnings += [
        f'"renamed" leads {old} to {new}, and neither has results.'
        for old in project.settings.renamed
        if (new := new_name(old, project.settings.renamed))
        if not any(f"{name}.".startswith(f"{new}.") for name in names)
    ]
    runners = runner_states(history)
    endings = Endings(history, runners)
    lines = {runner: CodeOnly(history, runner) for runner in history.runs_of}
    shifts: dict[Series, dict[object, Shift]] = {}
    worse: dict[object, Shift] = {}
    for branch, shift in _all_shifts(history, rules, lines):
        series, key = shift.series, (shift.series, shift.span, shift.pair)
        shifts.setdefault(series, {}).setdefault(key, shift)
        counts = history.positions[shift.span[0]] >= rules.start(series.case, branch)
        # Branches share their early steps. One that any branch still has is not recovered.
        known = worse.get(key)
        if shift.size > 0 and counts and (known is None or known.recovered):
            worse[key] = shift
    events = find_events(history, list(worse.values()), rules, project, endings, today)
    return Findings(
        project=project,
        history=history,
        rules=rules,
        runners=tuple(runners),
        endings=endings,
        shifts={series: list(found.values()) for series, found in shifts.items()},
        events=tuple(events),
        code_only=lines,
        today=today,
    )


def _all_shifts(
    history: History, rules: Rules, lines: Mapping[Runner, CodeOnly]
) -> Iterator[tuple[str, Shift]]:
    quick = np.array([run.purpose == "quick" for run in history.runs], bool)
    hosted = {run.runner for run in history.runs if run.hosted}
    for branch, members in history.timeline.branches.items():
        usable = np.isin(history.positions, list(members)) & ~quick
        for runner, series in groupby(history.series, key=lambda series: series.runner):
            of_case: dict[str, list[Shift]] = {}
            for shift in _shifts_of(
                history, rules, branch, usable, lines[runner], series, runner in hosted
            ):
                of_case.setdefault(shift.series.case.name, []).append(shift)
            for shifts in of_case.values():
                directed = rules.better(shifts[0].series.case) is not None
                yield from ((branch, shift) for shift in followed(shifts, directed=directed))


def _shifts_of(
    history: History,
    rules: Rules,
    branch: str,
    usable: NDArray[np.bool_],
    line: CodeOnly,
    of_runner: Iterable[Series],
    hosted: bool,
) -> Iterator[Shift]:
    """Pairs give the changes in the code. Steps are sought in what is left of a series.

    On a `hosted` runner, that tells only which computer each job got. An error has no pairs.
    """
    traces = []
    paired: dict[Series, PairedSeries] = {}
    for series in of_runner:
        points = _measured(series.points.compress(usable[series.points["run"]]))
        higher = rules.better(series.case) == "higher"
        threshold = rules.threshold(series.case, branch)
        if len(points) and not line.is_empty:
            members = history.timeline.branches[branch]
            found = paired[series] = PairedSeries(series, points, line, members)
            smallest = math.log1p(rules.threshold(series.case, branch, THRESHOLD))
            yield from found.shifts(smallest, not higher)
            yield from found.drifts(math.log1p(threshold), not higher)
            points = found.rest()
        if len(points) > 1 and (not hosted or series.case.benchmark.unit == ERROR_UNIT):
            traces += trace(series, points, history.positions[points["run"]], threshold, higher)
    for shift in settled_shifts(traces):
        yield paired[shift.series].restored(shift) if shift.series in paired else shift


def _measured(points: Points) -> Points:
    """Leave out single calls, unless the benchmark is so slow that it is always timed that way."""
    single = points["single"]
    return points.compress(~single) if 0 < single.sum() <= len(points) / 2 else points
