"""Say where a step lies, and how far the noise lets it be moved."""

import math

import numpy as np
from numpy.typing import NDArray

# How much log-likelihood a position may lose against the best one. Any point may be an outlier
# at a cost between the two, so a step can always have been a point earlier or later.
_LIKELY = 4.5
_POSSIBLE = 12.0


def locate(
    y: NDArray[np.float64], start: int, stop: int, before: float, after: float, noise: float
) -> tuple[int, tuple[int, int], tuple[int, int]]:
    """Return the first index on the new level, and its likely and its possible range."""
    outlier_cost = min(4 + math.log1p(abs(after - before) / noise), _POSSIBLE - 1)

    def cost(level: float) -> NDArray[np.float64]:
        distance = np.abs(y[start:stop] - level) / noise
        # The small linear term gives an outlier to the nearer level.
        nudge = 0.1 * distance * noise / abs(after - before)
        return np.minimum(distance**2 / 2, outlier_cost) + nudge

    total = np.cumsum(cost(before) - cost(after))[:-1]
    best = int(total.argmin())

    def within(loss: float) -> tuple[int, int]:
        near = np.flatnonzero(total <= total[best] + loss)
        return start + 1 + int(near[0]), start + 1 + int(near[-1])

    return start + 1 + best, within(_LIKELY), within(_POSSIBLE)
