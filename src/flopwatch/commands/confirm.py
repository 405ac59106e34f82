"""`flopwatch regressions --confirm`: settle this machine's open events, and store the answers."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace

from flopwatch.analysis.bisection import Bisection, representatives
from flopwatch.analysis.events import Event
from flopwatch.analysis.findings import Findings
from flopwatch.analysis.shifts import Shift
from flopwatch.commands.compare import Options, compare
from flopwatch.core.console import notice
from flopwatch.core.errors import UserError
from flopwatch.core.git import git
from flopwatch.core.units import counted
from flopwatch.measure.lock import machine_lock
from flopwatch.project.machines import load_machine
from flopwatch.project.session import asv_session
from flopwatch.report.events import headline, range_of
from flopwatch.stats.verdicts import Comparison
from flopwatch.store import log
from flopwatch.store.entries import Confirmation

_REACH = 32  # runs
_BUDGET = 120.0  # seconds of measuring for one pair of commits


class _OutOfTime(Exception):
    pass


def confirm_events(findings: Findings, machine: str | None, time_limit: float) -> None:
    """An event that cannot be settled is named and stays open, and the others go on.

    No comparison starts after `time_limit` seconds.
    """
    config, deadline = findings.project.config, time.monotonic() + time_limit
    if not config.is_file():
        raise UserError("--confirm builds commits, so it needs the project's asv.conf.json")
    with asv_session(config):
        name = load_machine(machine)["machine"]
    due: dict[tuple[str, str], tuple[Event, list[Shift]]] = {}
    for event in findings.events:
        for shift in event.shifts if event.is_open and not event.settled else ():
            runner = shift.series.runner
            if runner.machine == name and not shift.recovered and shift.series not in event.endings:
                due.setdefault((event.id, runner.environment), (event, []))[1].append(shift)
    if not due:
        notice(f"{name} has no open event to confirm.")
    for done, (event, shifts) in enumerate(due.values()):
        notice(f"Confirming {range_of(event)}: {headline(event)}")
        try:
            with machine_lock():
                _settle(findings, event, representatives(shifts), deadline)
        except _OutOfTime:
            notice(f"The time limit leaves {counted(len(due) - done, 'event')} for the next run.")
            return
        except UserError as error:
            notice(f"Not settled: {error}")


def _settle(findings: Findings, event: Event, shifts: list[Shift], deadline: float) -> None:
    project, runs = findings.project, findings.history.runs
    repo, runner = findings.history.timeline.repo, shifts[0].series.runner
    if repo is None:
        raise UserError("the repository does not have the measured commits; fetch them")

    def measure(base: str, head: str, names: Sequence[str], threshold: float) -> Comparison:
        if time.monotonic() >= deadline:
            raise _OutOfTime
        exact = [f"^{re.escape(name)}$" for name in names]
        options = Options(exact, threshold, _BUDGET, [runner.environment], samples=True)
        found = compare(project.config, base, head, replace(options, explains=is_one(base, head)))
        if found.interrupted:
            raise KeyboardInterrupt
        return found

    def is_one(before: str, after: str) -> bool:
        return len(between(before, after)) == 1

    def between(before: str, after: str) -> list[str]:
        return git(
            repo, "rev-list", "--first-parent", "--reverse", f"{before}..{after}", "--"
        ).split()

    # An outlier beside the step may have put it a commit off, and a noisy machine much further.
    ranges = [(event.before.hash, event.after.hash)]
    if event.before != event.after:
        first, last = min(s.possible[0] for s in shifts), max(s.possible[1] for s in shifts)
        ranges.append((runs[first].commit, runs[last].commit))
        ranges.append((runs[min(_level_start(findings, s) for s in shifts)].commit, ranges[-1][1]))
    settled = False
    for answer in Bisection(measure, between).answers(shifts, ranges):
        before, after = (runs[index].commit for index in answer.shifts[0].span)
        entry = Confirmation(
            machine=runner.machine,
            environment=runner.environment,
            commit=after,
            before=before,
            cases=tuple(shift.series.case.name for shift in answer.shifts),
            cause=answer.cause,
            culprit=answer.culprit,
            ratio=answer.ratio,
            detail=answer.detail,
            why=answer.why or None,
            since=None if answer.cause == "code" else ranges[-1][0],
        )
        log.append(project.results_dir, entry)
        notice(answer.detail)
        settled = True
    if not settled:
        raise UserError("its cases failed, were skipped, or were too noisy to decide in time")


def _level_start(findings: Findings, shift: Shift) -> int:
    """Return the first run of the level that the series had before, within reach."""
    earlier = (s.span[1] for s in findings.shifts[shift.series] if s.span[1] <= shift.span[0])
    runs = shift.series.points["run"]
    level = runs[(runs >= max(earlier, default=0)) & (runs <= shift.span[0])]
    return int(level[-_REACH:][0])
