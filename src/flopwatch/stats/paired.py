"""A sequential test on paired log-ratios, one from each pair of processes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit

FALSE_ALARMS = 0.05
"""The most that the chance of any false alarm may be, over all cases and looks."""
LOOKS = (5, 8, 12, 16, 22, 30, 42, 60)
"""The numbers of pairs at which a case may be decided."""
_TRIM = 0.2

Decision = Literal["above", "below", "same", "inconclusive"]


@dataclass(frozen=True)
class Interval:
    """The estimate of a log-ratio, and its bounds."""

    centre: float
    low: float
    high: float


def look_level(cases: int) -> float:
    """Share the false alarms among the cases, the looks, and a last look if time runs out."""
    return FALSE_ALARMS / (max(1, cases) * (len(LOOKS) + 1))


def log_ratio(base: float, head: float) -> float:
    """Values that are not both positive get a relative difference, which is close to it near 1."""
    if base > 0 and head > 0:
        return math.log(head / base)
    return 2 * (head - base) / (abs(head) + abs(base)) if head != base else 0.0


def interval(ratios: Sequence[float], level: float) -> Interval:
    """Return Tukey and McLaughlin's t interval for the trimmed mean, which outliers do not move."""
    values = np.sort(ratios)
    count = len(values)
    cut = int(_TRIM * count)
    kept = values[cut : count - cut]
    centre = float(kept.mean())
    if count < LOOKS[0]:
        return Interval(centre, -math.inf, math.inf)
    # Among discrete values all the kept ones may tie, and that is no proof of certainty.
    spread = np.clip(values, kept[0], kept[-1]) if kept[0] < kept[-1] else values
    error = math.sqrt(
        count * (count - 1) * spread.var(ddof=1) / (len(kept) * (len(kept) - 1)) / count
    )
    half = float(stdtrit(len(kept) - 1, 1 - level / 2)) * error
    return Interval(centre, centre - half, centre + half)


def decide(found: Interval, threshold: float) -> Decision:
    """`threshold` is the smallest change that matters, such as 0.02."""
    upper, lower = math.log1p(threshold), math.log1p(-threshold)
    if found.low > 0 and found.centre > upper:
        return "above"
    if found.high < 0 and found.centre < lower:
        return "below"
    return "same" if lower <= found.low and found.high <= upper else "inconclusive"


def is_done(ratios: Sequence[float], level: float, threshold: float) -> bool:
    """Say whether sampling stops here: at a look that decides, or at the last one."""
    if len(ratios) not in LOOKS:
        return False
    return len(ratios) == LOOKS[-1] or decide(interval(ratios, level), threshold) != "inconclusive"
