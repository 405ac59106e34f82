"""The data of the events: a row for the lists, and the details for each one's page."""

from textwrap import shorten

from flopwatch.analysis.events import Event
from flopwatch.analysis.findings import Findings
from flopwatch.analysis.runners import NEW_FOR
from flopwatch.core.redaction import redact
from flopwatch.report import events as words
from flopwatch.report.hotspots import cells_of
from flopwatch.site.links import chart_link
from flopwatch.site.sparkline import sparkline
from flopwatch.site.store import Store
from flopwatch.store.timeline import Commit

TEXT = 400
_FIRST_ROWS = {**words.FIRST_EVENTS, "closed": 0}


def event_rows(findings: Findings, store: Store) -> dict[str, object]:
    """Only a search needs every event's cases, so the first page has neither those nor all rows."""
    rows: dict[str, list[dict[str, object]]] = {name: [] for name in _FIRST_ROWS}
    for event in findings.events:
        rows[event.section].append(_row(findings, event, store))
    members = {
        event.id: [
            (
                shift.series.case.name,
                findings.numbers[shift.series.runner],
                words.change_of(shift),
                words.values_of(shift),
                words.note_on(event, shift),
            )
            for shift in event.shifts
            if event.is_standing(shift) or not event.is_open
        ]
        for event in findings.events
    }
    return {
        "events": {name: store.paged(rows[name], first) for name, first in _FIRST_ROWS.items()},
        "benchmarks": sorted(
            {s.series.case.benchmark.name for e in findings.events for s in e.shifts}
        ),
        "members": store.put(members),
        "newUntil": [e.time + NEW_FOR for e in findings.events if e.section == "worse"],
    }


def named(commit: Commit) -> dict[str, str]:
    return {"hash": commit.hash, "subject": commit.subject[:TEXT]}


def _row(findings: Findings, event: Event, store: Store) -> dict[str, object]:
    worst = event.shifts[0]
    return {
        "id": event.id,
        "aliases": event.aliases,
        "state": "ongoing" if event.is_open else event.state,
        "newUntil": event.time + NEW_FOR if event.is_open else 0,
        "kind": event.kind,
        "directed": event.directed,
        "cause": event.cause,
        "confirmed": event.confirmed,
        "change": words.change_of(worst),
        "values": words.values_of(worst),
        "note": words.note_on(event, worst),
        "worst": worst.series.case.name,
        "device": worst.series.case.device,
        "cases": len(event.cases),
        "where": words.runners_of(event, findings.labels),
        "before": named(event.before),
        "after": named(event.after),
        "commits": event.commits,
        "time": event.time,
        "why": [[redact(cell)[:TEXT] for cell in cells_of(spot)] for spot in event.why[:3]],
        "spark": sparkline(worst.series.points, worst.span[1]),
        "details": store.put(_details(findings, event)),
    }


def _details(findings: Findings, event: Event) -> dict[str, object]:
    explanation = words.explanation(event, findings.labels)
    return {
        "explanation": [shorten(redact(line), TEXT) for line in explanation],
        "whyCase": event.why_case,
        "advice": [*words.direction_advice(event), *words.rename_advice(event)],
        "acceptance": words.acceptance_of(event) if event.is_open else None,
        "series": [
            {
                "name": shift.series.case.name,
                "runner": findings.numbers[shift.series.runner],
                "old": shift.old,
                "new": shift.new,
                "lasting": shift.lasting,
                "now": shift.now,
                "unit": shift.series.case.benchmark.unit,
                "change": words.change_of(shift),
                "fate": words.fate_of(event, shift),
                "link": chart_link(findings.history, shift),
            }
            for shift in event.shifts
        ],
    }
