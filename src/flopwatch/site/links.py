"""Addresses on the site. They name commits and cases, so they outlive a new build."""

import re
from urllib.parse import urlencode, urlsplit

from flopwatch.analysis.events import Event
from flopwatch.analysis.shifts import Span
from flopwatch.store.history import History, StoredCase, StoredRun


def run_key(run: StoredRun) -> str:
    return f"{run.commit[:12]}@{run.time}"


def chart_link(history: History, case: StoredCase, span: Span) -> str:
    """Lead to a case's chart, with the range between two runs shaded."""
    before, after = (run_key(history.runs[index]) for index in span)
    query = {"name": case.benchmark.name, "case": case.name, "before": before, "after": after}
    return f"#benchmarks?{urlencode(query)}"


def event_link(history: History, event: Event) -> str:
    return chart_link(history, event.shifts[0].series.case, event.span)


def web_address(url: object) -> str | None:
    """Let through only what a link may lead to: `javascript:` would run. Drop credentials."""
    try:
        if not isinstance(url, str) or urlsplit(url).scheme not in ("http", "https"):
            return None
        return re.sub("(?<=://)[^/?#]*@", "", url, count=1)
    except ValueError:
        return None
