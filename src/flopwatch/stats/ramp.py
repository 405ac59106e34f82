"""Fit a level, a steady slope and another level to a series."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_GRID = 64  # places that are tried for each end


@dataclass(frozen=True)
class Ramp:
    """Point `first` is the last on the level `before`, and `last` the first on `after`."""

    first: int
    last: int
    before: float
    after: float
    squared_error: float


def fit_ramp(y: NDArray[np.float64]) -> Ramp:
    """Regress on a line that climbs from 0 to 1, for each pair of ends."""
    n, centred = len(y), y - y.mean()
    places = np.unique(np.linspace(0, n - 1, _GRID).round().astype(np.intp))
    first, last = (places[each] for each in np.triu_indices(len(places), 1))
    width, beyond = last - first, n - 1 - last
    sums, moments = np.cumsum(centred), np.cumsum(centred * np.arange(n))
    climbing = moments[last] - moments[first] - first * (sums[last] - sums[first])
    product = climbing / width - sums[last]  # the centred values sum to 0
    total = (width + 1) / 2 + beyond
    spread = (width + 1) * (2 * width + 1) / (6 * width) + beyond - total**2 / n
    best = int((product**2 / spread).argmax())
    rise = float(product[best] / spread[best])
    before = float(y.mean() - rise * total[best] / n)
    error = float(centred @ centred - rise * product[best])
    return Ramp(int(first[best]), int(last[best]), before, before + rise, error)
