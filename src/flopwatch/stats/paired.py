"""A sequential test on paired log-ratios, one from each pair of processes."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import stdtrit

RISK = 0.05
"""The most that the chance of any false alarm may be, over all cases and looks."""
LOOKS = (6, 8, 10, 12, 14, 17, 22, 27, 34, 42, 52, 64, 80, 100, 125, 155, 190, 240)
"""The numbers of pairs at which a case may be decided."""
_TRIM = 0.2
# If processes have two speeds, most of a few pairs often agree by chance, and trimming would then
# remove just those that show the doubt.
_FEWEST_TO_TRIM = 12
# Found by simulation: over all the looks, a case that has changed by the threshold is then called
# "same" less often than RISK. The looks share most of their data, so dividing would waste pairs.
_SAME_LEVEL = 0.01
_FEWEST_TO_GIVE_UP = 52
_MOVES = (-0.75, 0, 0.75)  # in standard errors

Decision = Literal["above", "below", "same", "inconclusive"]


@dataclass(frozen=True)
class Interval:
    """The estimate of a log-ratio, and its bounds."""

    centre: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """A log-ratio, with its standard error and that error's degrees of freedom."""

    centre: float
    error: float
    freedom: float

    def interval(self, level: float) -> Interval:
        half = float(stdtrit(self.freedom, 1 - level / 2)) * self.error
        return Interval(self.centre, self.centre - half, self.centre + half)


def _trimmed(ratios: Sequence[float]) -> list[float]:
    cut = int(_TRIM * len(ratios))
    return sorted(ratios)[cut : len(ratios) - cut]


def leaning(ratios: Sequence[float]) -> float:
    """Return the size of the change on which all but the outlying pairs agree. It is no verdict."""
    kept = _trimmed(ratios)
    return max(0.0, kept[0], -kept[-1])


def estimate(ratios: Sequence[float]) -> Estimate:
    """Return the trimmed mean, which outliers do not move, with Tukey and McLaughlin's error."""
    values, count = np.array(ratios), len(ratios)
    if count < LOOKS[0]:
        return Estimate(statistics.median(ratios), math.inf, 1)
    kept = _trimmed(ratios) if count >= _FEWEST_TO_TRIM else sorted(ratios)
    # Among discrete values all the kept ones may tie, and that is no proof of certainty.
    spread = np.clip(values, kept[0], kept[-1]) if kept[0] < kept[-1] else values
    error = math.sqrt(count * spread.var() / (len(kept) * (len(kept) - 1)))
    return Estimate(statistics.fmean(kept), error, len(kept) - 1)


def decide(found: Estimate, cases: int, threshold: float) -> tuple[Decision, Interval]:
    """Return the decision, and the interval that it rests on.

    `threshold` is the smallest change that matters, such as 0.02. An alarm takes an interval that
    is corrected for the looks and the cases. "same" is no alarm: its risk is that of missing this
    one case's change, so its interval is corrected for the looks alone.
    """
    upper, lower = math.log1p(threshold), math.log1p(-threshold)
    looks = len(LOOKS) + 1  # there is one more if time runs out
    wide = found.interval(RISK / looks / cases)
    if wide.low > 0 and wide.centre > upper:
        return "above", wide
    if wide.high < 0 and wide.centre < lower:
        return "below", wide
    narrow = found.interval(_SAME_LEVEL)
    if lower <= narrow.low and narrow.high <= upper:
        return "same", narrow
    return "inconclusive", wide


def is_done(ratios: Sequence[float], cases: int, threshold: float) -> bool:
    """Say whether sampling stops: at a look that decides, or if no later one is likely to."""
    count = len(ratios)
    if count not in LOOKS:
        return False
    found = estimate(ratios)
    if count == LOOKS[-1] or decide(found, cases, threshold)[0] != "inconclusive":
        return True
    if count < _FEWEST_TO_GIVE_UP:
        return False
    # What the last look would find if the spread stayed, and the estimate moved a little.
    growth = LOOKS[-1] / count
    last = Estimate(found.centre, found.error / math.sqrt(growth), found.freedom * growth)
    outlooks = (replace(last, centre=last.centre + step * found.error) for step in _MOVES)
    return all(decide(each, cases, threshold)[0] == "inconclusive" for each in outlooks)
