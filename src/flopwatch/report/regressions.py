"""The report of `flopwatch regressions`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from flopwatch.analysis.events import Event
from flopwatch.analysis.findings import Findings
from flopwatch.analysis.runners import RunnerState
from flopwatch.core.units import counted
from flopwatch.report import events as words
from flopwatch.report import hotspots
from flopwatch.report.document import Block, Heading, Table, capped

# JSON and the site have everything; a terminal or a job summary gets the worst.
_EVENTS = 25
_DETAILED = 5
_ROWS = 8


def exit_status(findings: Findings) -> int:
    troubled = any(state.troubled for state in findings.runners)
    return int(troubled or any(event.is_open for event in findings.events))


def blocks(findings: Findings) -> Iterator[Block]:
    open_events = [event for event in findings.events if event.is_open]
    states = Counter(event.state for event in findings.events)
    counts = ", ".join(
        f"{states[s]} {s}" for s in ("new", "ongoing", "accepted", "recovered") if states[s]
    )
    title = counted(len(open_events), "open regression") if open_events else "No open regressions"
    yield Heading(f"{title} ({counts})" if counts else title)
    yield from _capped(
        ("State", "Worst", "Cases", "Machines", "Commits", "Seen", "Cause"),
        [_row(event) for event in findings.events],
        _EVENTS,
        right=(1, 2),
    )
    for event in open_events[:_DETAILED]:
        yield from event_blocks(event)
    for state in findings.runners:
        if state.troubled:
            yield from _trouble(state)
    yield from findings.rules.warnings
    reading = findings.history.reading
    yield words.amount_read(reading)
    yield from _capped(("Left out", "Why"), [(i.path, i.reason) for i in reading.left_out], _EVENTS)


def _capped(
    header: Sequence[str], rows: Sequence[Sequence[str]], limit: int, right: Sequence[int] = ()
) -> Iterator[Block]:
    return capped(Table(header, rows, right), limit, "{:,} more are in --format json.")


def _row(event: Event) -> tuple[str, ...]:
    return (
        event.state,
        words.change_of(event.shifts[0]),
        f"{len(event.cases):,}",
        ", ".join(event.changes),
        words.range_of(event),
        words.day(event.time),
        words.cause_of(event),
    )


def event_blocks(event: Event) -> Iterator[Block]:
    subject = f" {event.after.subject}" if event.commits == 1 else ""
    yield Heading(f"{words.range_of(event)}{subject}")
    yield " ".join(words.explanation(event))
    rows = [
        (
            shift.series.case.name,
            shift.series.runner.machine,
            shift.series.runner.environment,
            words.values_of(shift),
            words.change_of(shift) + " (recovered)" * shift.recovered,
        )
        for shift in event.shifts
    ]
    yield from _capped(("Case", "Machine", "Environment", "Value", "Change"), rows, _ROWS, (3, 4))
    if event.why:
        yield f"Why {event.why_case} is slower:"
        yield hotspots.table_of(event.why)


def _trouble(state: RunnerState) -> Iterator[Block]:
    yield Heading(f"Failing on {state.runner.machine} ({state.runner.environment})")
    if state.unbuilt:
        yield f"{state.unbuilt.commit[:8]} could not be built: {state.unbuilt.reason}"
    for device, reason in state.vanished.items():
        yield f"The device {device} has vanished: {reason}"
    rows = [(f.name, f.since[:8], f.reason) for f in state.failures if f.new]
    yield from _capped(("New failure", "Since", "Reason"), rows, _EVENTS)


def as_data(findings: Findings) -> dict[str, object]:
    return {
        "events": [_event_data(event) for event in findings.events],
        "runners": [_runner_data(state) for state in findings.runners],
        "warnings": findings.rules.warnings,
        "read": asdict(findings.history.reading),
    }


def _event_data(event: Event) -> dict[str, object]:
    return {
        "id": event.id,
        "before": event.before.hash,
        "after": event.after.hash,
        "commits": event.commits,
        "subject": event.after.subject,
        "time": event.time,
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
                "unit": shift.series.case.benchmark.unit,
                "recovered": shift.recovered,
            }
            for shift in event.shifts
        ],
    }


def _runner_data(state: RunnerState) -> dict[str, object]:
    unbuilt = state.unbuilt
    return {
        **asdict(state.runner),
        "commit": state.last.commit,
        "time": state.last.time,
        "runs": state.runs,
        "silent": state.silent,
        "failures": [asdict(failure) for failure in state.failures],
        "vanished": [{"name": name, "reason": why} for name, why in state.vanished.items()],
        "build_failure": unbuilt and {"commit": unbuilt.commit, "reason": unbuilt.reason},
    }
