"""Name an event by the run that showed it first. Later results may move its range, but not that."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from flopwatch.analysis.shifts import Shift, Span
from flopwatch.store.history import History


class Sight(NamedTuple):
    """A series' earliest `run` on its new level."""

    time: int
    run: int


def sights_of(history: History, shifts: Sequence[Shift], span: Span) -> list[Sight]:
    """The earliest comes first."""
    return sorted(_sights(history, shifts, span)) or [Sight(history.runs[span[1]].time, span[1])]


def _sights(history: History, shifts: Sequence[Shift], span: Span) -> Iterator[Sight]:
    # Noise puts some series' steps a run early, on a commit that the event does not blame.
    start = np.searchsorted(history.positions, history.positions[span[1]])
    for shift in shifts:
        points, (old, new) = shift.series.points, shift.span
        first = max(start, new)
        stop = shift.until or len(history.runs)
        if shift.drift:  # the run in which it passed the threshold
            first = old + int((new - old) * min(1, shift.threshold / shift.size))
        elif history.positions[old] == history.positions[new]:
            stop = new + 1
        level = points[slice(*np.searchsorted(points["run"], (first, stop)))]
        if len(level):
            yield Sight(*level[["time", "run"]][level["time"].argmin()].item())


def names_of(
    history: History, shifts: Sequence[Shift], span: Span, sights: Sequence[Sight]
) -> list[str]:
    """Return an event's name, and then those that it may have had with fewer series."""
    before, after = (history.runs[run] for run in span)
    commits = [*(history.runs[sight.run].commit for sight in sights), after.commit]
    if shifts[0].drift:  # both of its ends move as it goes on
        names = sorted(f"drift {shift.series.case.name}" for shift in shifts)
    elif before.commit == after.commit and not any(shift.pair for shift in shifts):
        names = [f"{after.commit} {after.runner} {after.time}"]
    else:
        names = [commit + " machine" * shifts[0].cleared for commit in commits]
    return [name + " changed" * (not shifts[0].directed) for name in dict.fromkeys(names)]


def id_of(name: str, detail: object = None) -> str:
    """`detail` tells events of one name apart."""
    return hashlib.sha256(f"{name} {detail}".encode()).hexdigest()[:12]
