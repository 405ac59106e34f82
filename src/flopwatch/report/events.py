"""Events in words, the same in a terminal, on the site and in the feed."""

import json
import math
import re
from collections.abc import Mapping
from textwrap import shorten

from flopwatch.analysis.events import Event, Section
from flopwatch.analysis.shifts import Shift, ratio_of
from flopwatch.core.direction import better_advice
from flopwatch.core.units import change, counted, quantity, timestamp
from flopwatch.store.history import Reading, Runner

FIRST_EVENTS: dict[Section, int] = {"worse": 6, "changed": 2, "closed": 2}
"""As many as fit on one screen."""
_REASON = 120


def day(time: int) -> str:
    return timestamp(time)[:10]


def values_of(shift: Shift) -> str:
    unit = shift.series.case.benchmark.unit
    return f"{quantity(shift.old, unit)} → {quantity(shift.lasting, unit)}"


def _change(old: float, new: float) -> str:
    ratio = ratio_of(old, new)
    if ratio is None or not math.isfinite(ratio * 100):
        return "from 0" if old == 0 else "up" if new > old else "down"
    return change(ratio)


def change_of(shift: Shift) -> str:
    """As much of it as is left."""
    return _change(shift.old, shift.lasting)


def first_change_of(shift: Shift) -> str:
    """Empty unless it has shrunk since."""
    first = _change(shift.old, shift.new)
    return f"{first} at first" if first != change_of(shift) else ""


def fate_of(event: Event, shift: Shift) -> str:
    """Say what became of a series, unless it goes on as it was."""
    if shift.recovered or not (ending := event.endings.get(shift.series)):
        return "recovered" * shift.recovered
    last, reason = ending.last, shorten(ending.reason, _REASON)
    return {
        "failed": f"fails after {last.commit[:8]}",
        "skipped": f"skipped after {last.commit[:8]}",
        "edited": f"measured differently after {last.commit[:8]}",
        "gone": f"removed or renamed after {last.commit[:8]}",
        "retired": f"its runner stopped on {day(last.time)}",
    }[ending.kind] + f": {reason}" * bool(reason)


def note_on(event: Event, shift: Shift) -> str:
    return fate_of(event, shift) * event.is_open or first_change_of(shift)


def runners_of(event: Event, labels: Mapping[Runner, str]) -> str:
    """Name the one with the worst change."""
    others = len({shift.series.runner for shift in event.shifts}) - 1
    return labels[event.shifts[0].series.runner] + f" and {others} more" * bool(others)


def cases_of(event: Event) -> str:
    others = len(event.cases) - 1
    return event.cases[0] + f" and {counted(others, 'more case')}" * bool(others)


def acceptance_of(event: Event) -> str:
    """Return the entry for the "accepted" setting, which covers this event's cases alone."""
    names = sorted({shift.series.case.benchmark.name for shift in event.shifts})
    pattern = rf"^({'|'.join(map(re.escape, names))})\b"
    entry = {"commit": event.after.hash[:12], "benchmarks": pattern, "reason": "…"}
    return json.dumps(entry, ensure_ascii=False)


def direction_advice(event: Event) -> list[str]:
    standing = (shift.series.case for shift in event.shifts if event.is_standing(shift))
    return [better_advice(case.benchmark.name for case in standing)] * (event.section == "changed")


def rename_advice(event: Event) -> list[str]:
    ended = (each for each in event.shifts if event.is_open and event.is_standing(each))
    gone = (s.series for s in ended if (end := event.endings.get(s.series)) and end.kind == "gone")
    lines = (json.dumps({each.case.benchmark.name: "…"}, ensure_ascii=False) for each in gone)
    advice = 'If it has a new name, join the two under "flopwatch": "renamed": '
    return [advice + line for line in lines][:1]


def range_of(event: Event) -> str:
    before, after = event.before.hash[:8], event.after.hash[:8]
    if event.before == event.after:
        return f"reruns of {after}"
    if event.commits == 1:
        return after
    before = f"drift over {before}" if event.kind == "drift" else before
    count = f" ({counted(event.commits, 'commit')})" if event.commits else ""
    return f"{before}..{after}{count}"


def cause_of(event: Event) -> str:
    return f"{event.cause}, confirmed" if event.confirmed else event.cause


def headline(event: Event) -> str:
    return f"{change_of(event.shifts[0])} in {cases_of(event)}"


def explanation(event: Event, labels: Mapping[Runner, str]) -> list[str]:
    """Return the sentences that say why the event happened."""
    lines = [event.evidence] if event.evidence else []
    if event.kind == "drift":
        lines.insert(0, "It grew little by little, and no one commit holds it.")
    names = {shift.series.runner.machine: labels[shift.series.runner] for shift in event.shifts}
    machines: dict[str, list[str]] = {}
    for machine, found in event.changes.items():
        if found:
            machines.setdefault("; ".join(map(str, found)), []).append(names[machine])
    lines += [f"On {', '.join(where)}: {changed}." for changed, where in machines.items()]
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
