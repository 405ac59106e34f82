"""The report of `flopwatch regressions`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import get_args

from flopwatch.analysis.events import Event, State
from flopwatch.analysis.findings import Findings
from flopwatch.analysis.runners import RunnerState
from flopwatch.core.direction import better_advice
from flopwatch.core.units import counted
from flopwatch.report import events as words
from flopwatch.report import hotspots
from flopwatch.report.document import Block, Heading, Table, capped
from flopwatch.store.history import Runner

# JSON and the site have everything. Unless it is asked for more, the text keeps to one screen.
_ASKED_FOR = 25
_DETAILED = 3
_ROWS = 8

Labels = Mapping[Runner, str]


def exit_status(findings: Findings) -> int:
    failing = any(state.health(findings.today) == "failing" for state in findings.runners)
    return int(failing or any(event.is_open for event in findings.events))


def blocks(findings: Findings, *, chosen_from: Findings | None = None) -> Iterator[Block]:
    events, labels, filtered = findings.events, findings.labels, chosen_from is not None
    worse, changed, closed = (
        [event for event in events if event.section == section] for section in words.FIRST_EVENTS
    )
    most = dict.fromkeys(words.FIRST_EVENTS, _ASKED_FOR) if filtered else words.FIRST_EVENTS
    states = Counter(event.state for event in (*worse, *closed))
    counts = ", ".join(f"{states[state]} {state}" for state in get_args(State) if states[state])
    title = counted(len(worse), "open regression") if worse else "No open regressions"
    title += " among those chosen" * filtered
    yield Heading(f"{title} ({counts})" if counts else title)
    yield from _listed(worse, labels, most["worse"])
    if changed:
        yield Heading(f"{counted(len(changed), 'change')} with no known direction")
        shown = changed[: most["changed"]]
        yield from _listed(changed, labels, len(shown))
        yield better_advice(event.shifts[0].series.case.benchmark.name for event in shown)
    if closed and (filtered or not (worse or changed)):
        yield Heading("Closed")
        yield from _listed(closed, labels, most["closed"])
    if len(worse + changed) <= _DETAILED or filtered:
        for event in (worse + changed)[:_DETAILED]:
            yield from event_blocks(event, labels)
    every = chosen_from.events if chosen_from else events
    if others := sum(e.is_open for e in every) - len(worse + changed):
        yield f"-b and --since leave out {counted(others, 'open event')}."
    yield from _runners(findings)
    yield from findings.rules.warnings
    reading = findings.history.reading
    yield words.amount_read(reading)
    left_out = [(item.path, item.reason) for item in reading.left_out]
    yield from _capped(Table(("Left out", "Why"), left_out), _ROWS)


def _capped(table: Table, limit: int) -> Iterator[Block]:
    return capped(table, limit, "{:,} more are in --format json.")


def _listed(events: Sequence[Event], labels: Labels, limit: int) -> Iterator[Block]:
    header = "Now", "Cases", "State", "Runner", "Commits", "Cause", "Note"
    rows = [
        (
            words.change_of(event.shifts[0]),
            words.cases_of(event),
            f"{event.state}, {words.day(event.time)}",
            words.runners_of(event, labels),
            words.range_of(event),
            "cause unknown" if event.cause == "unknown" else words.cause_of(event),
            words.note_on(event, event.shifts[0]),
        )
        for event in events
    ]
    rest = "And {:,} more. Choose among them with -b and --since, or see the site."
    return capped(Table(header, rows, right=(0,), stacked=True), limit, rest)


def event_blocks(event: Event, labels: Labels) -> Iterator[Block]:
    subject = f" {event.after.subject}" if event.commits == 1 else ""
    yield Heading(f"{words.range_of(event)}{subject}")
    yield " ".join(words.explanation(event, labels))
    rows = [
        (
            words.change_of(shift),
            shift.series.case.name,
            words.values_of(shift),
            labels[shift.series.runner],
            words.fate_of(event, shift) or words.first_change_of(shift),
        )
        for shift in event.shifts
    ]
    header = "Now", "Case", "Value", "Runner", "Note"
    yield from _capped(Table(header, rows, right=(0,), stacked=True), _ROWS)
    if event.why:
        yield f"Why {event.why_case} is slower:"
        yield hotspots.table_of(event.why)
    yield from words.rename_advice(event)


def _runners(findings: Findings) -> Iterator[Block]:
    silent = [state for state in findings.runners if state.health(findings.today) == "silent"]
    for state in findings.runners:
        if state.health(findings.today) == "failing":
            yield Heading(f"Failing on {findings.labels[state.runner]}")
            yield from _trouble(state, findings.today)
    if silent:
        latest = max(silent, key=lambda state: state.time)
        others = f", and {counted(len(silent) - 1, 'more runner')} for longer" * (len(silent) > 1)
        label = findings.labels[latest.runner]
        yield f"{label} has been silent since {words.day(latest.time)}{others}."


def _trouble(state: RunnerState, today: int) -> Iterator[Block]:
    if state.unbuilt:
        yield f"{state.unbuilt.commit[:8]} could not be built: {state.unbuilt.reason}"
    for device, reason in state.vanished.items():
        yield f"The device {device} has vanished: {reason}"
    if state.broken and not state.failures:
        yield "Every case is skipped."
    failures = (each for each in state.failures if state.broken or today < each.new_until)
    rows = [(each.name, each.since[:8], each.reason) for each in failures]
    yield from _capped(Table(("Failure", "Since", "Reason"), rows), _ROWS)


def as_data(findings: Findings) -> dict[str, object]:
    return {
        "events": [_event_data(event) for event in findings.events],
        "runners": [_runner_data(state, findings.today) for state in findings.runners],
        "warnings": findings.rules.warnings,
        "read": asdict(findings.history.reading),
    }


def _event_data(event: Event) -> dict[str, object]:
    return {
        "id": event.id,
        "kind": event.kind,
        "direction": "worse" if event.directed else "changed",
        "before": event.before.hash,
        "after": event.after.hash,
        "commits": event.commits,
        "subject": event.after.subject,
        "time": event.time,
        "updated": event.updated,
        "state": event.state,
        "cause": event.cause,
        "confirmed": event.confirmed,
        "evidence": event.evidence,
        "reason": event.reason,
        "why": hotspots.as_data(event.why),
        "why_case": event.why_case,
        "environment": [
            {"machine": machine, **asdict(difference)}
            for machine, found in event.changes.items()
            for difference in found
        ],
        "series": [
            {
                "name": shift.series.case.name,
                **asdict(shift.series.runner),
                "ratio": shift.ratio,
                "old": shift.old,
                "new": shift.new,
                "now": shift.now,
                "unit": shift.series.case.benchmark.unit,
                "recovered": shift.recovered,
                "ended": ending.kind if (ending := event.endings.get(shift.series)) else None,
            }
            for shift in event.shifts
        ],
    }


def _runner_data(state: RunnerState, today: int) -> dict[str, object]:
    unbuilt, latest = state.unbuilt, state.last or state.unbuilt
    return {
        **asdict(state.runner),
        "hardware": state.hardware,
        "state": state.health(today),
        "commit": latest and latest.commit,
        "time": latest and latest.time,
        "runs": state.runs,
        "silent": today >= state.silent_from,
        "failures": [
            {"name": f.name, "reason": f.reason, "since": f.since, "new": today < f.new_until}
            for f in state.failures
        ],
        "vanished": [{"name": name, "reason": why} for name, why in state.vanished.items()],
        "build_failure": unbuilt and {"commit": unbuilt.commit, "reason": unbuilt.reason},
    }
