"""The data of the landing page. It stays small however long the history is."""

from collections import Counter
from textwrap import shorten

from flopwatch.analysis.events import Event
from flopwatch.analysis.findings import Findings
from flopwatch.analysis.runners import RunnerState
from flopwatch.core.redaction import redact
from flopwatch.report import events as words
from flopwatch.report.hotspots import cells_of
from flopwatch.site.links import chart_link, event_link
from flopwatch.site.sparkline import sparkline
from flopwatch.site.store import Store
from flopwatch.store.history import History
from flopwatch.store.timeline import Commit

_TEXT = 400


def overview(findings: Findings, store: Store) -> dict[str, object]:
    history = findings.history
    events = [(event.is_open, _event(history, event, store)) for event in findings.events]
    runners = sorted(findings.runners, key=lambda s: (s.silent, not s.troubled, -s.last.time))
    left_out = [(item.path, shorten(item.reason, _TEXT)) for item in history.reading.left_out]
    return {
        "states": Counter(event.state for event in findings.events),
        "troubled": sum(state.troubled for state in runners),
        "open": store.paged([data for is_open, data in events if is_open], 30),
        "closed": store.paged([data for is_open, data in events if not is_open], 5),
        "runners": store.paged([_runner(history, state, store) for state in runners], 12),
        "machines": len({state.runner.machine for state in runners}),
        "commits": len(history.timeline.commits),
        "cases": len({series.case.name for series in history.series}),
        "newest": max(run.time for run in history.runs),
        "read": words.amount_read(history.reading),
        "leftOut": store.paged(left_out, 10),
        "warnings": findings.rules.warnings,
    }


def _commit(commit: Commit) -> dict[str, str]:
    return {"hash": commit.hash, "subject": commit.subject[:_TEXT]}


def _event(history: History, event: Event, store: Store) -> dict[str, object]:
    worst = event.shifts[0]
    rows = [
        {
            "name": shift.series.case.name,
            "machine": shift.series.runner.machine,
            "environment": shift.series.runner.environment,
            "old": shift.old,
            "new": shift.new,
            "unit": shift.series.case.benchmark.unit,
            "ratio": shift.ratio,
            "recovered": shift.recovered,
            "link": chart_link(history, shift.series.case, event.span),
        }
        for shift in event.shifts
    ]
    return {
        "id": event.id,
        "state": event.state,
        "cause": event.cause,
        "confirmed": event.confirmed,
        "explanation": [shorten(redact(line), _TEXT) for line in words.explanation(event)[:6]],
        "why": [[redact(cell)[:_TEXT] for cell in cells_of(spot)] for spot in event.why[:3]],
        "whyCase": event.why_case,
        "change": words.change_of(worst),
        "values": words.values_of(worst),
        "worst": worst.series.case.name,
        "device": worst.series.case.device,
        "cases": len(event.cases),
        "machines": list(event.changes),
        "before": _commit(event.before),
        "after": _commit(event.after),
        "commits": event.commits,
        "time": event.time,
        "link": event_link(history, event),
        "spark": sparkline(worst.series.points, worst.span[1]),
        "series": store.put(rows),
    }


def _runner(history: History, state: RunnerState, store: Store) -> dict[str, object]:
    last, unbuilt = state.last, state.unbuilt
    failures = [(f.name, f.since, shorten(f.reason, _TEXT), f.new) for f in state.failures]
    return {
        "machine": state.runner.machine,
        "environment": state.runner.environment,
        "time": last.time,
        "commit": _commit(history.timeline.commits[history.timeline.positions[last.commit]]),
        "runs": state.runs,
        "values": len(last.points),
        "silent": state.silent,
        "troubled": state.troubled,
        "devices": [(d.name, d.software) for d in state.devices],
        "vanished": [(name, shorten(why, _TEXT)) for name, why in state.vanished.items()],
        "unbuilt": unbuilt and (unbuilt.commit, unbuilt.reason[-_TEXT:]),
        "newFailures": sum(failure.new for failure in state.failures),
        "failures": store.paged(failures, 5),
    }
