"""Decide whether a jump in the newest value or two is a step, or an outlier.

One series cannot tell. A runner's other series can: they show how often it gives such outliers.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from flopwatch.analysis.shifts import Shift, Trace
from flopwatch.stats.steps import RUN_OF_OUTLIERS

_ALIKE = 0.7  # an outlier of this share of a jump's size counts against the jump
_CROWD = 5  # series that jump in one run, beyond what any earlier run had, are believed
_YOUNG = 8
_ANY_SERIES = 0.02  # the chance that one or two outliers pass for a step anywhere on a runner


class _Outliers:
    """All the outliers of one runner."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        # A few runs have shown few outliers, so gains after the first run are taken for some.
        young = [t for t in traces if len(t.runs) <= _YOUNG]
        gains = [s for t in young for s in t.shifts if s.size < 0 and s.span[0] == t.runs[0]]
        self._sizes = np.sort(
            np.concatenate([[-s.size for s in gains], *(t.distances for t in traces)])
        )
        self._points = sum(max(1, len(t.runs) - 2) for t in traces)
        per_run = np.bincount(np.concatenate([t.outlier_runs for t in traces]), minlength=1)
        self.most_in_one_run = max(int(per_run.max()), len(gains))

    def rate(self, size: float) -> float:
        return float(len(self._sizes) - np.searchsorted(self._sizes, _ALIKE * size)) / self._points


def settled_shifts(traces: Sequence[Trace]) -> Iterator[Shift]:
    """Yield the shifts that stand, of all the traces of one runner."""
    if not traces:
        return
    outliers = _Outliers(traces)
    crowds = Counter((s.span[1], s.size > 0) for t in traces for s in t.shifts)

    def stands(trace: Trace, shift: Shift) -> bool:
        if not shift.doubtful:
            return True
        if crowds[shift.span[1], shift.size > 0] >= _CROWD + 1.5 * outliers.most_in_one_run:
            return True
        chance = min(RUN_OF_OUTLIERS, _ANY_SERIES / len(traces) if shift.doubtful <= 2 else 1)
        own = np.count_nonzero(trace.distances >= _ALIKE * abs(shift.size)) / len(trace.runs)
        return bool(max(own, outliers.rate(abs(shift.size))) ** shift.doubtful < chance)

    for trace in traces:
        for shift in trace.shifts:
            if stands(trace, shift):
                yield replace(shift, among_outliers=outliers.rate(abs(shift.size)) > 0)
