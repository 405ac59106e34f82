"""How far two stored values of a series must lie apart to differ."""

import math

import numpy as np
from numpy.typing import NDArray

SURE = 3.5
"""Standard errors. Of a thousand unchanged cases, one in two comparisons would pass it."""
_WITHIN_RUN = 1.5  # widths of the middle half of the samples; about asv's own 99% interval
_ENOUGH_RUNS = 8


def run_to_run(values: NDArray[np.float64]) -> float:
    """Return one value's margin, as a log-ratio, from the differences between its neighbours.

    Their upper quartile leaves a few real steps out, and still sees a machine with two speeds.
    """
    if len(values) < 3 or values.min() <= 0:
        return 0.0
    gaps = np.abs(np.diff(np.log(values)))
    rank = int(0.75 * (len(gaps) - 1))
    quartile = float(np.partition(gaps, rank)[rank])
    return SURE * quartile / 1.15 / math.sqrt(2) * (1 + 4 / len(gaps))


def margins(
    between: NDArray[np.float64], runs: NDArray[np.intp], widths: NDArray[np.float64]
) -> NDArray[np.float64]:
    """A series of few `runs` does not know its noise yet, so the spread within a run counts too."""
    within = np.where(runs < _ENOUGH_RUNS, _WITHIN_RUN * np.nan_to_num(widths, posinf=0), 0)
    return np.maximum(between, within)
