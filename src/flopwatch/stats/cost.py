"""The one estimator: the mean cost of a call, from the batches of one process."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

Turn = tuple[float, float]
"""The base's value, and the head's."""

CALLS = 20
"""The fewest for a slow call that comes now and then to be among them."""
_FEWEST = 5
# The standard error of a median, in median absolute deviations of normal data, times the root of n.
_MEDIAN_ERROR = 1.86


class Batch(NamedTuple):
    """`delay` is the share of its time in which the machine ran something else."""

    value: float
    delay: float = 0.0


class Pair(NamedTuple):
    """Each side's mean cost of a call is its `usual` one times its `excess`.

    A pair that made too few calls to meet the slow ones has no excess.
    """

    usual: Turn
    excess: Turn | None = (1.0, 1.0)


def log_ratio(turn: Turn) -> float:
    """Values that are not both positive get a relative difference, which is close to it near 1."""
    base, head = turn
    if base > 0 and head > 0:
        return math.log(head / base)
    return 2 * (head - base) / (abs(head) + abs(base)) if head != base else 0.0


def mean_cost(batches: Sequence[Batch]) -> float:
    usual, excess = _cost(batches)
    return usual * excess


def summed_up(base: Sequence[Batch], head: Sequence[Batch]) -> Pair:
    usual, excess = zip(_cost(base), _cost(head), strict=True)
    return Pair(usual, excess)


def _cost(batches: Sequence[Batch]) -> tuple[float, float]:
    """Return the mean of the faster half, and the mean of all over that.

    Interrupts only ever add time, and touch a third of all batches, so the faster half is far
    steadier. The fastest batch alone would be a lucky one wherever threads hand work to each other.
    """
    usual = statistics.fmean(sorted(batch.value for batch in batches)[: (len(batches) + 1) // 2])
    own = (max(value * (1 - delay), min(value, usual)) for value, delay in batches)
    return usual, statistics.fmean(own) / usual if usual > 0 else 1.0


def are_precise(turns: Sequence[Turn], error: float) -> bool:
    """Say whether the ratio is known to within `error`. It does not matter what the ratio is."""
    if len(turns) < _FEWEST:
        return False
    ratios = list(map(log_ratio, turns))
    centre = statistics.median(ratios)
    deviation = statistics.median(abs(ratio - centre) for ratio in ratios)
    return _MEDIAN_ERROR * deviation <= error * math.sqrt(len(ratios))
