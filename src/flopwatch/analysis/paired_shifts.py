"""The shifts of a series that pairs have shown, and what is left of it without them."""

import math
from collections.abc import Container, Iterator
from dataclasses import replace

import numpy as np

from flopwatch.analysis.code_only import CodeOnly
from flopwatch.analysis.shifts import Shift
from flopwatch.stats.margin import SURE
from flopwatch.store.history import Points, Series

_SURE_OF_DRIFT = SURE + 1  # its ends are chosen among all commits


class PairedSeries:
    """A series on one branch. `on_branch` holds the positions of that branch's commits."""

    def __init__(
        self, series: Series, points: Points, line: CodeOnly, on_branch: Container[float]
    ) -> None:
        self._series, self._points = series, points
        self._line, self._on_branch = line, on_branch
        self._nodes, self._states = line.at_runs(points)
        self._linked = np.diff(self._states["chain"]) == 0
        settled = np.diff(self._states["settled"]) * self._linked
        self._factors = np.exp(np.clip(np.cumsum(np.append(0, settled)), -300, 300))

    def rest(self) -> Points:
        """Return the measured values without the changes in the code."""
        rest = self._points.copy()
        rest["value"] /= self._factors
        return rest

    def restored(self, shift: Shift) -> Shift:
        """Put a shift of `rest` on the measured scale, and say if the pairs rule the code out."""
        runs = self._points["run"]
        first, last = np.searchsorted(runs, shift.likely)
        factor = float(self._factors[np.searchsorted(runs, shift.span[1])])
        old, new = self._states[first], self._states[last]
        open_part = new["level"] - new["settled"] - old["level"] + old["settled"]
        most = open_part * (1 if shift.new > shift.old else -1)
        most += 2 * math.sqrt(abs(new["variance"] - old["variance"]))
        cleared = self._nodes[first] != self._nodes[last] and self._linked[first:last].all()
        cleared = bool(cleared and most < abs(shift.size) / 2)
        return replace(shift, old=shift.old * factor, new=shift.new * factor, cleared=cleared)

    def shifts(self, smallest: float, rise_is_worse: bool) -> Iterator[Shift]:
        """Yield the verdicts of change, in order. `smallest` is the least log-ratio that counts."""
        nodes, states = self._nodes, self._states
        previous = np.append(-1, nodes[:-1])
        firsts = (nodes != previous) & (states["parent"] >= 0)
        blamed = -1  # the node of the latest shift
        indirect = states["parent"] != previous
        for index in np.flatnonzero(firsts & (states["alarm"] | indirect)).tolist():
            if (origin := self._origin(index, blamed)) is not None:
                step = float(states["level"][index] - self._state(origin)["level"])
                if abs(step) > smallest:
                    blamed = nodes[index]
                    yield self._shift(index, origin, step, smallest, rise_is_worse)

    def drifts(self, smallest: float, rise_is_worse: bool) -> Iterator[Shift]:
        """Yield the stretches in which changes that are too small for a verdict add up."""
        states = self._states
        quiet = self._linked & ~states["alarm"][1:] & (states["parent"][1:] == self._nodes[:-1])
        steps = np.diff(states["settled"]) * quiet
        level = np.cumsum(np.append(0, steps))
        variance = np.cumsum(np.append(0, np.abs(np.diff(states["variance"])) * (steps != 0)))
        pending = [(0, len(level))]
        while pending:
            start, stop = pending.pop()
            if np.ptp(part := level[start:stop]) <= smallest:
                continue
            # The nearest two points at the extremes, so that untouched commits stay outside.
            lows, highs = (np.flatnonzero(part == extreme) for extreme in (part.min(), part.max()))
            early, late = (lows, highs) if lows[0] < highs[0] else (highs, lows)
            first, last = start + int(early[early < late[0]][-1]), start + int(late[0])
            step = float(level[last] - level[first])
            if abs(step) > _SURE_OF_DRIFT * math.sqrt(variance[last] - variance[first]):
                found = self._shift(last, int(self._nodes[first]), step, smallest, rise_is_worse)
                yield replace(found, drift=True)
                pending += [(start, first + 1), (last, stop)]

    def _state(self, node: int) -> np.void:
        return self._line.state(node, self._points["case"][0])

    def _origin(self, index: int, blamed: int) -> int | None:
        """Return the nearest commit from which this point's commit is shown to differ."""
        state = self._states[index]
        parent, before = int(state["parent"]), int(self._nodes[index - 1]) if index else -1
        place = self._line.places[self._line.commits[parent]]
        is_ancestor = place in self._on_branch or not place.is_integer()
        if parent >= before and is_ancestor:
            return parent if state["alarm"] else None
        # Commits were measured between the two later on, or the partner is on another branch.
        if index and self._linked[index - 1]:
            earlier = self._states[index - 1]
            variance = abs(state["variance"] - earlier["variance"])
            if abs(state["level"] - earlier["level"]) > SURE * math.sqrt(variance):
                return before
        return parent if state["alarm"] and is_ancestor and blamed <= parent else None

    def _shift(
        self, index: int, origin: int, step: float, smallest: float, rise_is_worse: bool
    ) -> Shift:
        runs, commits = self._points["run"], self._line.commits
        start = max(0, int(np.searchsorted(self._nodes, origin, "right")) - 1)
        span = int(runs[start]), int(runs[index])
        new = float(self._points["value"][index])
        size = step if rise_is_worse else -step
        pair = commits[origin], commits[self._nodes[index]]
        old = new / math.exp(step)
        return Shift(self._series, span, span, span, old, new, size, smallest, pair=pair)
