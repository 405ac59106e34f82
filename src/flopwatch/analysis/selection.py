"""Keep the events that `-b` and `--since` ask for."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from flopwatch.analysis.events import Event, in_order
from flopwatch.analysis.findings import Findings
from flopwatch.analysis.runners import DAY
from flopwatch.core.case import selector
from flopwatch.core.errors import UserError
from flopwatch.store.history import History, Series


def series_matching(history: History, filters: Sequence[str]) -> list[Series]:
    matches = selector(filters)
    found = [series for series in history.series if matches(series.case.name)]
    if filters and not found:
        raise UserError(f"no case with results matches {' or '.join(filters)}")
    return found


def selected(findings: Findings, filters: Sequence[str], since: str | None) -> Findings:
    """An event keeps its id, range and cause, and has the size and state of the chosen cases."""
    chosen = set(series_matching(findings.history, filters))
    is_recent = _since(findings, since) if since else lambda _: True
    parts = (
        event.limited_to(chosen) if filters else event
        for event in findings.events
        if is_recent(event)
    )
    return replace(findings, events=tuple(in_order(filter(None, parts), findings.history)))


def _since(findings: Findings, text: str) -> Callable[[Event], bool]:
    timeline = findings.history.timeline
    if age := re.fullmatch(r"(\d{1,4})([dw])", text):
        start = findings.today - int(age[1]) * DAY * (7 if age[2] == "w" else 1)
        return lambda event: event.time >= start
    with suppress(ValueError):
        date = datetime.strptime(text, "%Y-%m-%d").replace(tzinfo=UTC)
        return lambda event: event.time >= date.timestamp() * 1000
    if (place := timeline.locate(text)) is None:
        raise UserError(
            f"--since {text}: neither a date such as 2026-08-01, an age such as 30d or 2w, "
            "nor a commit of this history"
        )
    named = timeline.describe(text)
    # An unmeasured commit has the position of the next measured one.
    is_measured = named is None or named in timeline.commits[place : place + 1]
    return lambda event: findings.history.positions[event.span[1]] >= place + is_measured
