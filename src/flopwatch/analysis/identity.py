"""Name an event by the run that showed it first. Later results may move its range, but not that."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from flopwatch.analysis.shifts import Shift, Span
from flopwatch.store.history import History


class FirstSeen(NamedTuple):
    """The earliest `run` on the new level, for one of an event's shifts by its index."""

    time: int
    run: int
    shift: int


def first_seen(history: History, shifts: Sequence[Shift], span: Span) -> list[FirstSeen]:
    """The earliest comes first."""
    return sorted(_each_first_seen(history, shifts, span)) or [
        FirstSeen(history.runs[span[1]].time, span[1], 0)
    ]


def _each_first_seen(history: History, shifts: Sequence[Shift], span: Span) -> Iterator[FirstSeen]:
    # Noise puts some series' steps a run early, on a commit that the event does not blame.
    start = np.searchsorted(history.positions, history.positions[span[1]])
    for index, shift in enumerate(shifts):
        points, (old, new) = shift.series.points, shift.span
        first = max(start, new)
        stop = shift.until or len(history.runs)
        if shift.drift:  # the run in which it passed the threshold
            first = old + int((new - old) * min(1, shift.threshold / shift.size))
        elif history.positions[old] == history.positions[new]:
            stop = new + 1
        level = points[slice(*np.searchsorted(points["run"], (first, stop)))]
        if len(level):
            time, run = level[["time", "run"]][level["time"].argmin()].item()
            yield FirstSeen(time, run, index)


def names_of(
    history: History, shifts: Sequence[Shift], span: Span, firsts: Sequence[FirstSeen]
) -> list[str]:
    """Return an event's name, and then those that it may have had with fewer series or settings."""
    before, after = (history.runs[run] for run in span)
    commits = [*(history.runs[each.run].commit for each in firsts), after.commit]
    if shifts[0].drift:  # both of its ends move as it goes on
        cases = (shifts[each.shift].series.case for each in firsts)
        names = [f"drift {name}" for case in cases for name in reversed(case.names)]
    elif before.commit == after.commit and not any(shift.pair for shift in shifts):
        names = [f"{after.commit} {after.runner} {after.time}"]
    else:
        names = [commit + " machine" * shifts[0].cleared for commit in commits]
    suffixes = ("", " changed") if shifts[0].directed else (" changed", "")
    return [name + suffix for suffix in suffixes for name in dict.fromkeys(names)]


def id_of(name: str, detail: object = None) -> str:
    """`detail` tells events of one name apart."""
    return hashlib.sha256(f"{name} {detail}".encode()).hexdigest()[:12]
