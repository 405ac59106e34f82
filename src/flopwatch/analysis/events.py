"""An event is one row for all the cases and machines that got worse together."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from flopwatch.analysis.causes import (
    Cause,
    changes_around,
    confirmations_of,
    in_suite,
    likely_cause,
)
from flopwatch.analysis.differences import Difference
from flopwatch.analysis.grouping import Group, group_shifts
from flopwatch.analysis.rules import Rules
from flopwatch.analysis.runners import NEW_FOR
from flopwatch.analysis.shifts import Shift, Span
from flopwatch.core.case import ERROR_UNIT
from flopwatch.core.git import GitError, git
from flopwatch.core.records import Hotspot
from flopwatch.core.settings import Project
from flopwatch.core.units import change
from flopwatch.store.entries import Confirmation
from flopwatch.store.history import History
from flopwatch.store.timeline import Commit

State = Literal["new", "ongoing", "recovered", "accepted"]

_CLEARED = "The commits do not differ so: the cases are untouched, or were measured in turns."


@dataclass(frozen=True)
class Event:
    """`before` is the last commit that was fine, and `after` the first that was not.

    They are the same commit for a step between two of its runs. `commits` is how many lie in the
    range, where that is known, and `span` gives the stored runs around it. `shifts` are worst
    first, `time` is when the step was first measured, and `changes` holds what changed in the
    environment of each machine that moved. `evidence` explains the cause, and `reason` is the
    user's for accepting the event. `confirmed` means that pairs have shown the change, and
    `settled` that measuring again has nothing to add. `why` says where the time of the case
    `why_case` has moved.
    """

    id: str
    before: Commit
    after: Commit
    commits: int | None
    span: Span
    time: int
    state: State
    cause: Cause
    confirmed: bool
    settled: bool
    evidence: str
    reason: str | None
    changes: Mapping[str, tuple[Difference, ...]]
    shifts: tuple[Shift, ...]
    why_case: str | None = None
    why: tuple[Hotspot, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.state in ("new", "ongoing")

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(shift.series.case.name for shift in self.shifts))


@dataclass
class _Draft:
    span: Span
    confirmation: Confirmation | None
    reason: str | None
    shifts: list[Shift]


def find_events(
    history: History, shifts: Sequence[Shift], rules: Rules, project: Project
) -> list[Event]:
    """Make events of the shifts for the worse. The open ones come first, worst first."""
    drafts: dict[str, _Draft] = {}
    # A step that pairs have ruled out of the code never joins an event that blames a commit.
    kinds = (
        [shift for shift in shifts if shift.pair and shift.span[0] != shift.span[1]],
        [shift for shift in shifts if not (shift.pair or shift.cleared)],
        [shift for shift in shifts if shift.cleared],
    )
    groups = [group for kind in kinds for group in group_shifts(history, kind)]
    # A partner may have no results yet, so that a series starts with its shift.
    groups += [Group(s.span, (s,)) for s in shifts if s.pair and s.span[0] == s.span[1]]
    for group in groups:
        confirmations = confirmations_of(history, group.shifts)
        for shift, found in zip(group.shifts, confirmations, strict=True):
            before, after = (int(history.positions[run]) for run in group.span)
            if found and found.culprit and found.culprit in history.timeline.positions:
                after = history.timeline.positions[found.culprit]
                before = after - 1
            reason = rules.acceptance(shift.series.case, before, after)
            key = _identity(history, group.span, shift, found, reason)
            drafts.setdefault(key, _Draft(group.span, found, reason, [])).shifts.append(shift)
    newest = max((run.time for run in history.runs), default=0)
    events = [_event(history, project, key, draft, newest) for key, draft in drafts.items()]
    return sorted(events, key=_urgency)


def _identity(
    history: History, span: Span, shift: Shift, found: Confirmation | None, reason: str | None
) -> str:
    """Name an event by what does not change as results come in. A confirmed one keeps its name."""
    before, after = (history.runs[run] for run in span)
    if found:
        what = found.culprit or found.id
    elif shift.cleared:
        what = f"{after.commit} machine"
    elif before.commit == after.commit and not shift.pair:
        what = f"{after.commit} {after.runner} {after.time}"
    else:
        what = after.commit
    return hashlib.sha256(f"{what} {reason}".encode()).hexdigest()[:12]


def _severity(shift: Shift) -> tuple[bool, bool, float]:
    # A rounding error that doubles is less news than a time that does.
    return shift.recovered, shift.series.case.benchmark.unit == ERROR_UNIT, -round(shift.size, 9)


def _urgency(event: Event) -> tuple[object, ...]:
    if event.is_open:
        return 0, _severity(event.shifts[0]), -len(event.shifts), event.id
    return 1, -event.time, event.id


def _paired_evidence(shift: Shift) -> str:
    assert shift.pair
    before, after = (commit[:8] for commit in shift.pair)
    size = f"is {change(shift.ratio)} against" if shift.ratio else "is worse than"
    return f"Measured in turns, {after} {size} {before}."


def _why(history: History, shifts: Sequence[Shift]) -> tuple[str | None, tuple[Hotspot, ...]]:
    """Take the worst case that has one. The older commit may have been measured second."""
    for shift in (shift for shift in shifts if shift.pair):
        case = int(shift.series.points["case"][0])
        for run in (history.runs[index] for index in reversed(shift.span)):
            if (why := run.why.get(case)) and {run.partner, run.commit} == {*(shift.pair or ())}:
                is_reversed = (run.partner, run.commit) != shift.pair
                return shift.series.case.name, tuple(
                    map(Hotspot.reversed, why) if is_reversed else why
                )
    return None, ()


def _event(history: History, project: Project, key: str, draft: _Draft, newest: int) -> Event:
    timeline, found = history.timeline, draft.confirmation
    before, after = (timeline.commits[history.positions[run]] for run in draft.span)
    paired = [shift for shift in draft.shifts if shift.pair]
    partners = [s.pair[0] for s in paired if s.pair and s.pair[1] == after.hash]
    if partners and not (found and found.culprit):
        # A partner with no results of its own lies within the stored range.
        nearest = max(partners, key=lambda commit: timeline.positions.get(commit, math.inf))
        if before == after or timeline.positions.get(nearest, 0) > timeline.positions[before.hash]:
            before = timeline.describe(nearest) or Commit(nearest, after.date)
    if found and found.culprit:
        after = timeline.describe(found.culprit) or Commit(found.culprit, after.date)
        before = timeline.describe(f"{found.culprit}^") or before
    shifts = sorted(draft.shifts, key=lambda s: (_severity(s), s.series.case.name, s.series.runner))
    # Noise puts some series' steps a run early, on a commit that the event does not blame.
    start = timeline.positions.get(after.hash, 0)
    ends = [shift.span[1] for shift in shifts]
    ends = [run for run in ends if history.positions[run] >= start] or [draft.span[1]]
    time = min(history.runs[run].time for run in ends)

    state: State = "new" if newest - time < NEW_FOR else "ongoing"
    if shifts[0].recovered or (found and found.cause == "noise"):
        state = "recovered"
    elif draft.reason is not None:
        state = "accepted"

    commits = None
    edits: list[bool] = []
    if timeline.repo and before != after:
        try:
            between = f"{before.hash}..{after.hash}"
            commits = int(
                git(timeline.repo, "rev-list", "--count", "--first-parent", between, "--")
            )
            edits = in_suite(project.benchmark_dir, timeline.repo, before.hash, after.hash)
        except GitError:
            commits = None  # a shallow clone lacks one of the two
    changes = changes_around(history, shifts)
    cause, evidence = likely_cause(changes, before == after, bool(edits) and all(edits))
    if shifts[0].cleared and cause != "benchmark":
        cause, evidence = "environment", _CLEARED
    if paired:
        cause, evidence = "code", _paired_evidence(max(paired, key=lambda shift: shift.size))
    if found:
        cause, evidence = found.cause, found.detail
        # Old commits are measured with today's suite, so an edit of it slows them too.
        if cause == "environment" and any(edits) and not any(changes.values()):
            cause, evidence = "benchmark", f"{evidence} These commits edit the benchmarks."
    why_case, why = (
        (found.cases[0], found.why)
        if found and found.cases and found.why
        else _why(history, shifts)
    )
    return Event(
        id=key,
        before=before,
        after=after,
        commits=commits,
        span=draft.span,
        time=time,
        state=state,
        cause=cause,
        confirmed=cause == "code" and bool(found or paired),
        settled=bool(found.cause == "code" or found.since)
        if found
        else bool(paired and commits == 1),
        evidence=evidence,
        reason=draft.reason,
        changes=changes,
        shifts=tuple(shifts),
        why_case=why_case,
        why=why,
    )
