"""An event is one row for all the cases and machines that got worse together."""

import math
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from itertools import chain, count
from typing import Literal

from flopwatch.analysis.causes import (
    Cause,
    changes_around,
    confirmations_of,
    hotspots_of,
    likely_cause,
    reopened_at,
)
from flopwatch.analysis.differences import Difference
from flopwatch.analysis.endings import Ending, Endings
from flopwatch.analysis.grouping import Group, group_drifts, group_steps
from flopwatch.analysis.identity import first_seen, id_of, names_of
from flopwatch.analysis.rules import Rules
from flopwatch.analysis.runners import NEW_FOR, SILENT_AFTER
from flopwatch.analysis.shifts import Shift, Span
from flopwatch.analysis.suite_diff import SuiteDiff
from flopwatch.core.case import ERROR_UNIT
from flopwatch.core.records import Hotspot
from flopwatch.core.settings import Project
from flopwatch.core.units import change
from flopwatch.store.entries import Confirmation
from flopwatch.store.history import History, Series
from flopwatch.store.timeline import Commit

State = Literal["new", "ongoing", "accepted", "recovered", "retired"]
Section = Literal["worse", "changed", "closed"]

_CLEARED = "The commits do not differ so: the cases are untouched, or were measured in turns."


class _Standing(IntEnum):
    MEASURED = 0
    ENDED = 1
    RECOVERED = 2
    RETIRED = 3


_CLOSED: dict[_Standing, State] = {_Standing.RECOVERED: "recovered", _Standing.RETIRED: "retired"}


@dataclass(frozen=True)
class Event:
    """`before` is the last commit that was fine, and `after` the first that was not.

    They are the same commit for a step between two of its runs. `commits` is how many lie in the
    range, where that is known, and `span` gives the stored runs around it. `shifts` are worst
    first. `time` is when it was first measured, and `updated` when its range, cause or state last
    changed. `changes` holds what changed in the environment of each machine that moved.
    `evidence` explains the cause, and `reason` is the user's for accepting the event. `confirmed`
    means that pairs have shown the change, and `settled` that measuring again has nothing to add.
    `why` says where the time of the case `why_case` has moved. It may have had one of the
    `aliases` for its id, before more series joined it.
    """

    id: str
    aliases: tuple[str, ...]
    before: Commit
    after: Commit
    commits: int | None
    span: Span
    time: int
    updated: int
    state: State
    cause: Cause
    confirmed: bool
    settled: bool
    evidence: str
    reason: str | None
    changes: Mapping[str, tuple[Difference, ...]]
    shifts: tuple[Shift, ...]
    endings: Mapping[Series, Ending]
    why_case: str | None = None
    why: tuple[Hotspot, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.state in ("new", "ongoing")

    @property
    def kind(self) -> Literal["step", "drift"]:
        return "drift" if self.shifts[0].drift else "step"

    @property
    def directed(self) -> bool:
        """If not, nobody has said whether the change is for the worse."""
        return self.shifts[0].directed

    @property
    def section(self) -> Section:
        return "closed" if not self.is_open else "worse" if self.directed else "changed"

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(shift.series.case.name for shift in self.shifts))

    def is_standing(self, shift: Shift) -> bool:
        """Whether a shift keeps the event open."""
        return _standing(shift, self.endings) not in _CLOSED

    def limited_to(self, series: Container[Series]) -> Event | None:
        if not (shifts := tuple(shift for shift in self.shifts if shift.series in series)):
            return None
        closed = _CLOSED.get(_standing(shifts[0], self.endings)) if self.is_open else None
        return replace(self, shifts=shifts, state=closed or self.state)


@dataclass
class _Draft:
    span: Span
    confirmation: Confirmation | None
    reason: str | None
    diff: SuiteDiff
    edited: bool
    shifts: list[Shift]


def find_events(
    history: History,
    shifts: Sequence[Shift],
    rules: Rules,
    project: Project,
    endings: Endings,
    today: int,
) -> list[Event]:
    """Make events of the shifts for the worse."""
    drafts = _drafts(history, shifts, rules, project)
    events = [_event(history, rules, draft, endings, today) for draft in drafts]
    # Several may have been seen first in one run. The nearest to it keeps the plain name.
    events.sort(
        key=lambda e: (
            e.span[1] if e.kind == "drift" else -e.span[1],
            min(e.cases),
            min(e.changes),
        )
    )
    named: dict[str, Event] = {}
    for event in events:
        details = chain([None], (f"{min(event.cases)} {number}" for number in count()))
        key = next(key for detail in details if (key := id_of(event.id, detail)) not in named)
        named[key] = replace(event, id=key)
    return in_order(named.values(), history)


def in_order(events: Iterable[Event], history: History) -> list[Event]:
    """Put first what needs attention."""
    newest = max(run.time for run in history.runs)
    return sorted(events, key=lambda event: _urgency(event, newest))


def _groups(history: History, shifts: Sequence[Shift]) -> Iterator[Group]:
    """A shift that pairs have ruled out of the code never joins an event that blames a commit."""
    steps = [shift for shift in shifts if not shift.drift]
    # A partner may have no results yet, so that a series starts with its shift.
    yield from (Group.of(s) for s in steps if s.pair and s.span[0] == s.span[1])
    yield from group_steps(history, [s for s in steps if s.pair and s.span[0] != s.span[1]])
    for cleared in (False, True):
        yield from group_steps(history, [s for s in steps if s.cleared == cleared and not s.pair])
        yield from group_drifts(history, [s for s in shifts if s.cleared == cleared and s.drift])


def _drafts(
    history: History, shifts: Sequence[Shift], rules: Rules, project: Project
) -> list[_Draft]:
    """Part each group by what is known of its cases, and join those that blame one commit."""
    timeline, drafts = history.timeline, dict[object, _Draft]()
    diff_of = cache(lambda *ends: SuiteDiff(project.benchmark_dir, timeline.repo, *ends))
    for group in _groups(history, shifts):
        first, last = (history.runs[run] for run in group.span)
        diff = diff_of(first.commit, last.commit)
        confirmations = confirmations_of(history, group.shifts)
        for shift, found in zip(group.shifts, confirmations, strict=True):
            before, after = (int(history.positions[run]) for run in group.span)
            if found and found.culprit and found.culprit in timeline.positions:
                after = timeline.positions[found.culprit]
                before = after - 1
            reason = rules.acceptance(shift, before, after)
            may_be_suite = found.cause == "environment" if found else diff.is_all and not shift.pair
            edited = may_be_suite and diff.edits(shift.series.case.benchmark.name)
            place: object = last.commit, shift.cleared
            if found:
                place = found.culprit or found.id, False
            elif shift.drift or (first.commit == last.commit and not shift.pair):
                place = group.span, shift.cleared
            key = place, reason, edited, shift.directed, shift.drift
            draft = drafts.setdefault(key, _Draft(group.span, found, reason, diff, edited, []))
            if draft.span[0] < group.span[0] and history.runs[draft.span[1]].commit == last.commit:
                draft.span, draft.diff = (group.span[0], draft.span[1]), diff
            draft.shifts.append(shift)
    return list(drafts.values())


def _standing(shift: Shift, endings: Mapping[Series, Ending]) -> _Standing:
    if shift.recovered:
        return _Standing.RECOVERED
    if ending := endings.get(shift.series):
        return _Standing.RETIRED if ending.kind == "retired" else _Standing.ENDED
    return _Standing.MEASURED


def _severity(shift: Shift, endings: Mapping[Series, Ending]) -> tuple[int, bool, float]:
    # A rounding error that doubles is less news than a time that does.
    is_error = shift.series.case.benchmark.unit == ERROR_UNIT
    return _standing(shift, endings), is_error, -round(shift.lasting_size, 9)


def _urgency(event: Event, newest: int) -> tuple[object, ...]:
    """In a history that has stopped, its last week stands for the new events."""
    if not event.is_open:
        return 1, -event.updated, event.id
    is_old = newest - event.time >= NEW_FOR
    severity = _severity(event.shifts[0], event.endings)
    return 0, event.state != "new", is_old, severity, -len(event.shifts), event.id


def _paired_evidence(shift: Shift) -> str:
    assert shift.pair
    before, after = (commit[:8] for commit in shift.pair)
    size = f"is {change(shift.ratio)} against" if shift.ratio else "is worse than"
    return f"Measured in turns{', commit by commit' * shift.drift}, {after} {size} {before}."


def _range(history: History, draft: _Draft) -> tuple[Commit, Commit]:
    timeline, found = history.timeline, draft.confirmation
    before, after = (timeline.commits[history.positions[run]] for run in draft.span)
    if found and found.culprit:
        parent = timeline.describe(f"{found.culprit}^") or before
        return parent, timeline.describe(found.culprit) or Commit(found.culprit, after.date)
    pairs = (shift.pair for shift in draft.shifts if shift.pair and not shift.drift)
    if partners := [partner for partner, commit in pairs if commit == after.hash]:
        # A partner with no results of its own lies within the stored range.
        nearest = max(partners, key=lambda commit: timeline.positions.get(commit, math.inf))
        if before == after or timeline.positions.get(nearest, 0) > timeline.positions[before.hash]:
            before = timeline.describe(nearest) or Commit(nearest, after.date)
    return before, after


def _cause(
    draft: _Draft, changes: Mapping[str, Sequence[Difference]], same_commit: bool
) -> tuple[Cause, str]:
    if found := draft.confirmation:
        # Old commits are measured with today's suite, so an edit of it slows them too.
        if draft.edited and not any(changes.values()):
            return "benchmark", f"{found.detail} These commits edit this benchmark."
        return found.cause, found.detail
    if paired := [shift for shift in draft.shifts if shift.pair]:
        return "code", _paired_evidence(max(paired, key=lambda shift: shift.size))
    cause, evidence = likely_cause(
        draft.shifts,
        changes,
        same_commit=same_commit,
        only_suite=draft.diff.is_all,
        edited=draft.edited,
    )
    is_cleared = draft.shifts[0].cleared and cause != "benchmark"
    return ("environment", _CLEARED) if is_cleared else (cause, evidence)


def _event(history: History, rules: Rules, draft: _Draft, known: Endings, today: int) -> Event:
    """Its `id` is still its name."""
    found, runs = draft.confirmation, history.runs
    endings = {s.series: ending for s in draft.shifts if (ending := known.of(s.series))}
    shifts = sorted(
        draft.shifts, key=lambda s: (_severity(s, endings), s.series.case.name, s.series.runner)
    )
    before, after = _range(history, draft)
    firsts = first_seen(history, shifts, draft.span)
    time = firsts[0].time
    name, *others = names_of(history, shifts, draft.span, firsts)
    paired = [max(runs[end].time for end in shift.span) for shift in shifts if shift.pair]
    updates = [time, *(runs[end].time for end in draft.span), min(paired, default=0)]
    updates.append(found.time if found else reopened_at(history, shifts))

    state: State = "new" if today - time < NEW_FOR else "ongoing"
    if shifts[0].recovered or (found and found.cause == "noise"):
        state = "recovered"
        updates += [runs[s.recovered_in].time for s in shifts if s.recovered_in is not None]
    elif draft.reason is not None:
        state = "accepted"
        updates.append(max(rules.accepted_at(draft.reason), max(updates) + 1000))
    elif _standing(shifts[0], endings) is _Standing.RETIRED:
        state = "retired"
        updates.append(endings[shifts[0].series].last.time + SILENT_AFTER)

    commits = history.timeline.count_between(before.hash, after.hash) or None
    changes = changes_around(history, shifts)
    cause, evidence = _cause(draft, changes, before == after)
    why_case, why = (
        (found.cases[0], found.why)
        if found and found.cases and found.why
        else hotspots_of(history, shifts)
    )
    if found:
        settled = bool(found.cause == "code" or found.since)
    else:  # no one commit holds a drift
        settled = shifts[0].drift or bool(paired and commits == 1)
    return Event(
        id=name,
        aliases=tuple(map(id_of, [*others, *([after.hash] if found and found.culprit else [])])),
        before=before,
        after=after,
        commits=commits,
        span=draft.span,
        time=time,
        updated=max(updates),
        state=state,
        cause=cause,
        confirmed=cause == "code" and bool(found or paired),
        settled=settled,
        evidence=evidence,
        reason=draft.reason,
        changes=changes,
        shifts=tuple(shifts),
        endings=endings,
        why_case=why_case,
        why=why,
    )
