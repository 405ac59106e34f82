"""Events in words, the same in a terminal, on the site and in the feed."""

import math
from datetime import UTC, datetime

from flopwatch.analysis.events import Event
from flopwatch.analysis.shifts import Shift
from flopwatch.core.units import change, counted, quantity
from flopwatch.store.history import Reading


def day(time: int) -> str:
    return f"{datetime.fromtimestamp(time / 1000, UTC):%Y-%m-%d}"


def values_of(shift: Shift) -> str:
    unit = shift.series.case.benchmark.unit
    return f"{quantity(shift.old, unit)} → {quantity(shift.new, unit)}"


def change_of(shift: Shift) -> str:
    if shift.ratio is None or not math.isfinite(shift.ratio * 100):
        return "from 0" if shift.old == 0 else "up" if shift.new > shift.old else "down"
    return change(shift.ratio)


def range_of(event: Event) -> str:
    before, after = event.before.hash[:8], event.after.hash[:8]
    if event.before == event.after:
        return f"reruns of {after}"
    if event.commits == 1:
        return after
    count = f" ({counted(event.commits, 'commit')})" if event.commits else ""
    return f"{before}..{after}{count}"


def cause_of(event: Event) -> str:
    return f"{event.cause}, confirmed" if event.confirmed else event.cause


def headline(event: Event) -> str:
    worst, others = event.cases[0], len(event.cases) - 1
    more = f" and {counted(others, 'more case')}" if others else ""
    return f"{change_of(event.shifts[0])} in {worst}{more}"


def explanation(event: Event) -> list[str]:
    """Return the sentences that say why the event happened."""
    lines = [event.evidence] if event.evidence else []
    machines: dict[str, list[str]] = {}
    for machine, found in event.changes.items():
        if found:
            machines.setdefault("; ".join(map(str, found)), []).append(machine)
    lines += [f"On {', '.join(names)}: {changed}." for changed, names in machines.items()]
    if event.reason is not None:
        lines.append(f"Accepted: {event.reason}")
    return lines


def amount_read(reading: Reading) -> str:
    logs = f" and {counted(reading.logs, 'run log')}" if reading.logs else ""
    files = counted(reading.files, "result file")
    text = f"Read {counted(reading.values, 'value')} from {files}{logs}."
    if reading.copies:
        text += f" Counted {counted(reading.copies, 'copied value')} once."
    if reading.removed:
        text += f" asv rm hid {counted(reading.removed, 'value')}."
    if reading.left_out:
        text += f" Left out {counted(len(reading.left_out), 'item')}."
    return text
