"""What the turns of one pair of processes say. In a turn, each side takes one batch."""

import math
import statistics
from collections.abc import Sequence

Turn = tuple[float, float]
"""The base's value, and the head's."""

_FEWEST = 5
# The standard error of a median, in median absolute deviations of normal data, times the root of n.
_MEDIAN_ERROR = 1.86


def log_ratio(turn: Turn) -> float:
    """Values that are not both positive get a relative difference, which is close to it near 1."""
    base, head = turn
    if base > 0 and head > 0:
        return math.log(head / base)
    return 2 * (head - base) / (abs(head) + abs(base)) if head != base else 0.0


def undisturbed(turns: Sequence[Turn]) -> Turn:
    """Return the mean of each side's faster half.

    Interrupts and the scheduler only ever add time, and touch a third of all batches. The fastest
    batch alone would be a lucky one wherever threads hand work to each other.
    """
    half = (len(turns) + 1) // 2
    base, head = (statistics.fmean(sorted(side)[:half]) for side in zip(*turns, strict=True))
    return base, head


def are_precise(turns: Sequence[Turn], error: float) -> bool:
    """Say whether the ratio is known to within `error`. It does not matter what the ratio is."""
    if len(turns) < _FEWEST:
        return False
    ratios = list(map(log_ratio, turns))
    centre = statistics.median(ratios)
    deviation = statistics.median(abs(ratio - centre) for ratio in ratios)
    return _MEDIAN_ERROR * deviation <= error * math.sqrt(len(ratios))
