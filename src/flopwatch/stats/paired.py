"""A sequential test on paired log-ratios, one from each pair of processes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit

RISK = 0.05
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
    error = math.sqrt(count * spread.var() / (len(kept) * (len(kept) - 1)))
    half = float(stdtrit(len(kept) - 1, 1 - level / 2)) * error
    return Interval(centre, centre - half, centre + half)


def decide(ratios: Sequence[float], cases: int, threshold: float) -> tuple[Decision, Interval]:
    """Return the decision, and the interval that it rests on.

    `threshold` is the smallest change that matters, such as 0.02. An alarm takes an interval that
    is corrected for the looks and the cases. "same" is no alarm: its risk is that of missing this
    one case's change, so its interval is corrected for the looks alone.
    """
    upper, lower = math.log1p(threshold), math.log1p(-threshold)
    level = RISK / (len(LOOKS) + 1)  # there is one more look if time runs out
    wide = interval(ratios, level / cases)
    if wide.low > 0 and wide.centre > upper:
        return "above", wide
    if wide.high < 0 and wide.centre < lower:
        return "below", wide
    narrow = interval(ratios, level)
    if lower <= narrow.low and narrow.high <= upper:
        return "same", narrow
    return "inconclusive", wide


def is_done(ratios: Sequence[float], cases: int, threshold: float) -> bool:
    """Say whether sampling stops here: at a look that decides, or at the last one."""
    if len(ratios) not in LOOKS:
        return False
    return len(ratios) == LOOKS[-1] or decide(ratios, cases, threshold)[0] != "inconclusive"
