"""Turn the steps in one series' numbers into shifts between two of its runs."""

import math
import sys
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from flopwatch.stats.steps import Fit, Floats, Step, find_steps, median
from flopwatch.store.history import Points, Series

Span = tuple[int, int]
"""The last run on the old level and the first on the new, as indices into History.runs."""


@dataclass(frozen=True)
class Shift:
    """A series went from `old` to `new`. `likely` and `possible` widen `span` by the noise.

    `size` is about the logarithm of the ratio, and positive for the worse. It passes `threshold`.
    `pair` has the two commits if they were shown to differ in turns, and `cleared` means that
    pairs rule the code out.
    """

    series: Series
    span: Span
    likely: Span
    possible: Span
    old: float
    new: float
    size: float
    threshold: float
    doubtful: int = 0
    pair: tuple[str, str] | None = None
    cleared: bool = False
    drift: bool = False
    of_reruns: bool = False
    """It was found in the order of time, between runs of the same commits."""
    among_outliers: bool = False
    """Its runner gives outliers of this size, so one may have put it a run off."""
    directed: bool = True
    lasting: float = math.nan
    lasting_size: float = 0.0
    """The best level since, and its size, unless it has recovered. Worse ones are later shifts'."""
    now: float = math.nan
    """The level that the later shifts have led to."""
    until: int | None = None
    """The first run after the next shift."""
    recovered_in: int | None = None

    @property
    def recovered(self) -> bool:
        return self.recovered_in is not None

    @property
    def ratio(self) -> float | None:
        """New over old, or None if the two are not of one sign."""
        return ratio_of(self.old, self.new)


def ratio_of(old: float, new: float) -> float | None:
    ratio = new / old if old else math.nan
    return ratio if 0 < ratio < math.inf else None


@dataclass(frozen=True, eq=False)
class Trace:
    """The shifts of a series on one branch, in order, and the outliers among its `runs`."""

    series: Series
    runs: NDArray[np.int32]
    shifts: tuple[Shift, ...]
    outlier_runs: NDArray[np.int32]
    distances: Floats


class _Scale:
    """Maps values so that up is worse and equal ratios are equal distances."""

    def __init__(self, values: Floats, higher_is_better: bool) -> None:
        self._sign = -1 if higher_is_better else 1
        # Counts and errors may be 0, which has no logarithm.
        self._unit = 0.0 if values.min() > 0 else _typical(values)

    def forward(self, values: Floats) -> Floats:
        if not self._unit:
            return np.log(values) * self._sign
        return np.arcsinh(np.clip(values / self._unit, -1e300, 1e300)) * self._sign

    def back(self, level: float) -> float:
        level = min(max(level * self._sign, -700), 700)
        value = math.sinh(level) * self._unit if self._unit else math.exp(level)
        return min(max(value, -sys.float_info.max), sys.float_info.max)


def _typical(values: Floats) -> float:
    """arcsinh is a logarithm from a few times this on, and a line through 0 below."""
    sizes = np.abs(values[values != 0])
    return max(median(sizes / 8), 1e-300) if len(sizes) else 1.0


def trace(
    series: Series,
    points: Points,
    positions: NDArray[np.intp],
    threshold: float,
    higher_is_better: bool,
) -> list[Trace]:
    """Find the shifts in `points`, whose commits are at `positions`."""
    runs = points["run"]
    scale = _Scale(points["value"], higher_is_better)
    with np.errstate(all="ignore"):
        y = scale.forward(points["value"])
    widths = points["width"][-20:].astype(np.float64)
    widths = widths[np.isfinite(widths)]
    spread = median(widths) / 1.35 if len(widths) else 0.0
    smallest = math.log1p(threshold)

    def shift(step: Step, span: Span, likely: Span, possible: Span) -> Shift:
        old, new = scale.back(step.before), scale.back(step.after)
        size = step.after - step.before
        return Shift(series, span, likely, possible, old, new, size, smallest, step.doubtful)

    def traced(shifts: list[Shift], fit: Fit, ordered: NDArray[np.int32]) -> Trace:
        return Trace(series, ordered, tuple(shifts), ordered[fit.outliers], fit.distances)

    traces = []
    if _revisits_differ(y, positions, points["time"], smallest):
        order = np.argsort(points["time"], kind="stable")
        fit = find_steps(y[order], smallest, spread)
        found = []
        ends = [*(step.index for step in fit.steps), len(y)][1:]
        for step, end in zip(fit.steps, ends, strict=True):
            earlier = order[: step.index]
            old, new = _reruns(positions, earlier, order[step.index : end])
            size = median(y[new] - y[old]) if len(old) else math.nan
            # A step that the reruns do not share is a commit's.
            if abs(size) >= max(smallest, abs(step.after - step.before) / 2):
                # A result file is as new as its newest row, so the later run may come first.
                pair = int(runs[old[-1]]), int(runs[new[-1]])
                span = min(pair), max(pair)
                again = shift(replace(step, before=step.after - size), span, span, span)
                found.append(replace(again, of_reruns=True))
                y[earlier] += size
        if found:
            traces.append(traced(found, fit, runs[order]))

    def span_of(first: int, last: int) -> Span:
        return int(runs[first - 1]), int(runs[last])

    fit = find_steps(y, smallest, spread)
    found = [
        shift(step, span_of(step.index, step.index), span_of(*step.likely), span_of(*step.possible))
        if not step.drift
        else replace(shift(step, *[span_of(*step.likely)] * 3), drift=True)
        for step in fit.steps
    ]
    return [*traces, traced(found, fit, runs)]


def _revisits_differ(
    y: Floats, positions: NDArray[np.intp], times: NDArray[np.int64], smallest: float
) -> bool:
    """Whether an old commit was run again, after a newer one, with another result.

    The order of commits then mixes two environments, and only the order of time parts them.
    """
    late = times[1:-1] > np.minimum.accumulate(times[::-1])[::-1][2:]
    if not late.any():
        return False
    again = (np.diff(positions) == 0) & (np.abs(np.diff(y)) >= smallest)
    return bool((late & again[:-1]).any())


def _reruns(
    positions: NDArray[np.intp], earlier: NDArray[np.intp], later: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pair the last earlier and the first later point of each commit that has both."""
    earlier = earlier[::-1]
    _, old, new = np.intersect1d(positions[earlier], positions[later], return_indices=True)
    return earlier[old], later[new]
