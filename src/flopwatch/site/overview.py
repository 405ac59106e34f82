"""The data of the landing page. It stays small however long the history is."""

from collections import Counter
from collections.abc import Mapping
from textwrap import shorten

from flopwatch.analysis.findings import Findings
from flopwatch.analysis.runners import RunnerState
from flopwatch.report import events as words
from flopwatch.site.events import TEXT, event_rows, named
from flopwatch.site.store import Store
from flopwatch.store.history import History


def overview(findings: Findings, store: Store) -> dict[str, object]:
    history = findings.history
    left_out = [(item.path, shorten(item.reason, TEXT)) for item in history.reading.left_out]
    charts = {series.case.name: series.case.benchmark.name for series in history.series}
    return {
        **event_rows(findings, store),
        "runners": [_runner(history, state, charts, store) for state in findings.runners],
        "commits": len(history.timeline.commits),
        "cases": len(charts),
        "newest": max(run.time for run in history.runs),
        "read": words.amount_read(history.reading),
        "leftOut": store.paged(left_out, 10),
        "warnings": findings.rules.warnings,
    }


def _runner(
    history: History, state: RunnerState, charts: Mapping[str, str], store: Store
) -> dict[str, object]:
    """The page sets the times against the day on which it is read."""
    last, unbuilt, timeline = state.last, state.unbuilt, history.timeline
    failures = [
        (
            each.name,
            each.since,
            shorten(each.reason, TEXT),
            each.new_until,
            timeline.commits[timeline.positions[each.since]].date,
            charts.get(each.name),
        )
        for each in state.failures
    ]
    return {
        "hardware": state.hardware,
        "time": state.time,
        "commit": last and named(timeline.commits[timeline.positions[last.commit]]),
        "runs": state.runs,
        "values": len(last.points) if last else 0,
        "retired": state.retired,
        "broken": state.broken,
        "silentFrom": state.silent_from,
        "failingUntil": state.failing_until,
        "devices": [(d.name, d.software) for d in state.devices],
        "vanished": [(name, shorten(why, TEXT)) for name, why in state.vanished.items()],
        "unbuilt": unbuilt and (unbuilt.commit, unbuilt.reason[-TEXT:]),
        "newUntil": list(Counter(failure.new_until for failure in state.failures).items()),
        "failures": store.paged(failures, 0),
    }
