"""A sequential test on paired log-ratios, one from each pair of processes."""

import functools
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
lazy from scipy.special import stdtrit

from flopwatch.stats.cost import Pair, log_ratio

RISK = 0.05
"""The most that the chance of any false alarm may be, over all cases and looks."""
LOOKS = (6, 8, 10, 12, 14, 17, 22, 27, 34, 42, 52, 64, 80, 100, 125, 155, 190, 240)
"""The numbers of pairs at which a case may be decided."""
TOLERATED = 0.10
"""The change that must be ruled out where the threshold cannot be."""
_TRIM = 0.2
# If processes have two speeds, most of a few pairs often agree by chance, and trimming would then
# remove just those that show the doubt.
_FEWEST_TO_TRIM = 12
# Found by simulation: over all the looks, a case that has changed by the threshold is then called
# "same" less often than RISK. The looks share most of their data, so dividing would waste pairs.
_SAME_LEVEL = 0.01
# A few pairs say little of their own spread. They are pooled with four imagined ones that differ
# as much as the least steady processes do.
_PRIOR_PAIRS, _PRIOR_SPREAD = 4, 0.2
_EXCESS_LEVEL = 0.05
_SLIGHT = 0.005  # waking up costs each side this much more or less
_FEWEST_TO_GIVE_UP = 52
_MOVES = (-0.75, 0, 0.75)  # in standard errors

Decision = Literal["above", "below", "same", "inconclusive"]


@dataclass(frozen=True)
class Interval:
    """The estimate of a log-ratio, and its bounds."""

    centre: float
    low: float
    high: float

    @property
    def error(self) -> float:
        """The standard error of a normal estimate that has this for its 99% interval."""
        return (self.high - self.centre) / 2.576


@dataclass(frozen=True)
class Estimate:
    """A log-ratio, with its standard error and that error's degrees of freedom."""

    centre: float
    error: float
    freedom: float

    def interval(self, level: float) -> Interval:
        half = _student(self.freedom, level) * self.error
        return Interval(self.centre, self.centre - half, self.centre + half)

    def grown(self, growth: float) -> Estimate:
        """What `growth` times as many pairs would find, if the estimate and the spread stayed."""
        return Estimate(self.centre, self.error / math.sqrt(growth), self.freedom * growth)


@functools.lru_cache(maxsize=4096)  # most cases have the same numbers of pairs
def _student(freedom: float, level: float) -> float:
    return float(stdtrit(freedom, 1 - level / 2))


@dataclass(frozen=True)
class Finding:
    """The decision rests on `interval`. `error` is that of a normal estimate which is as sure.

    `may_be_worse` says that a change of TOLERATED for the worse is not ruled out.
    """

    decision: Decision
    interval: Interval
    error: float
    may_be_worse: bool


def _trimmed(ratios: Sequence[float]) -> list[float]:
    cut = int(_TRIM * len(ratios))
    return sorted(ratios)[cut : len(ratios) - cut]


def leaning(ratios: Sequence[float]) -> float:
    """Return the size of the change on which all but the outlying pairs agree. It is no verdict."""
    kept = _trimmed(ratios)
    return max(0.0, kept[0], -kept[-1])


def looks_changed(ratios: Sequence[float], threshold: float) -> bool:
    """Say whether the estimate is a standard error beyond the threshold. It is no verdict."""
    return bool(ratios) and abs((found := estimate(ratios)).centre) - found.error > threshold


def is_promising(ratios: Sequence[float], threshold: float) -> bool:
    """Say whether the estimate passes the threshold and its own noise. It is no verdict."""
    return bool(ratios) and abs((found := estimate(ratios)).centre) > max(
        threshold, 1.5 * found.error
    )


def is_vague(ratios: Sequence[float]) -> bool:
    """Say whether two standard errors reach to a change of TOLERATED. It is no verdict."""
    return not ratios or abs((found := estimate(ratios)).centre) + 2 * found.error > TOLERATED


def estimate(ratios: Sequence[float]) -> Estimate:
    """Return the trimmed mean, which outliers do not move, with Tukey and McLaughlin's error."""
    values, count = np.array(ratios), len(ratios)
    if count < LOOKS[0]:
        freedom = _PRIOR_PAIRS + count - 1
        variance = (_PRIOR_PAIRS * _PRIOR_SPREAD**2 + count * values.var()) / freedom
        error = math.sqrt(variance / count) if count > 1 else math.inf
        return Estimate(statistics.median(ratios), error, freedom)
    kept = _trimmed(ratios) if count >= _FEWEST_TO_TRIM else sorted(ratios)
    # Among discrete values all the kept ones may tie, and that is no proof of certainty.
    spread = np.clip(values, kept[0], kept[-1]) if kept[0] < kept[-1] else values
    error = math.sqrt(count * spread.var() / (len(kept) * (len(kept) - 1)))
    return Estimate(statistics.fmean(kept), error, len(kept) - 1)


def estimate_excess(pairs: Sequence[Pair]) -> Estimate:
    """Return what slow calls add to the log-ratio. Nothing is trimmed, since they may be rare."""
    factors = np.array([pair.excess for pair in pairs if pair.excess])
    base, head = means = factors.mean(axis=0)
    influence = np.diff(factors / means)
    freedom = max(1, len(factors) - 1)
    return Estimate(math.log(head / base), math.sqrt(influence.var() / freedom), freedom)


def needs_excess(pairs: Sequence[Pair]) -> bool:
    """Say whether the next pair must make enough calls to meet slow ones. That doubles its time."""
    if len(pairs) < LOOKS[0]:
        return True
    excess = estimate_excess(pairs)
    bounds = excess.interval(_SAME_LEVEL)
    return _is_shown(excess, _SLIGHT) or max(-bounds.low, bounds.high) > 0.75 * TOLERATED


def _is_shown(excess: Estimate, least: float) -> bool:
    bounds = excess.interval(_EXCESS_LEVEL)
    return bounds.low * bounds.high > 0 and abs(excess.centre) > least


def _with_excess(usual: Estimate, excess: Estimate, least: float) -> tuple[Estimate, Estimate]:
    """Return the sum, and the estimate that counts: the sum once the excess is shown."""
    # Welch and Satterthwaite's degrees of freedom for a sum.
    error = math.hypot(usual.error, excess.error)
    parts = [(e.error / error) ** 4 / e.freedom for e in (usual, excess) if 0 < error < math.inf]
    mean = Estimate(usual.centre + excess.centre, error, 1 / sum(parts) if parts else 1)
    return mean, mean if _is_shown(excess, least) else usual


def ratio_interval(pairs: Sequence[Pair]) -> Interval:
    """Return the log-ratio with its 99% interval, where no verdict is wanted."""
    return _with_excess(*_estimates(pairs), _SLIGHT)[1].interval(_SAME_LEVEL)


@dataclass(frozen=True)
class PairedTest:
    """`threshold` is the smallest change that matters, such as 0.02.

    `cases` share the risk of a false alarm, and `rise_is_worse` is false for a rate. If it is None,
    either way may be the worse. An `exact` value is counted, not measured, so it needs no more
    pairs once it has repeated itself on each side.
    """

    cases: int
    threshold: float
    rise_is_worse: bool | None = True
    exact: bool = False

    def finding(self, pairs: Sequence[Pair]) -> Finding:
        if self._has_repeated(pairs):
            return self._decide(Estimate(log_ratio(pairs[0].usual), 0, 1), Estimate(0, 0, 1))
        return self._decide(*_estimates(pairs))

    def _has_repeated(self, pairs: Sequence[Pair]) -> bool:
        return self.exact and len(pairs) > 1 and len({pair.usual for pair in pairs}) == 1

    def _decide(self, usual: Estimate, excess: Estimate) -> Finding:
        """The machine adds to both sides' excess. It counts in the ratio once it differs.

        An alarm takes an interval that is corrected for the looks and the cases. Any other verdict
        risks missing this one case's change, so its interval is corrected for the looks alone.
        """
        upper, lower = math.log1p(self.threshold), math.log1p(-self.threshold)
        mean, found = _with_excess(usual, excess, max(upper / 4, _SLIGHT))

        bounds, limit = mean.interval(_SAME_LEVEL), max(TOLERATED, self.threshold)
        may_rise, may_fall = bounds.high > math.log1p(limit), bounds.low < math.log1p(-limit)
        rise_is_gain = self.rise_is_worse is False
        may_be_worse = (may_rise and not rise_is_gain) or (may_fall and not self.rise_is_worse)
        looks = len(LOOKS) + 1  # there is one more if time runs out
        wide, narrow = found.interval(RISK / looks / self.cases), found.interval(_SAME_LEVEL)
        if wide.low > 0 and wide.centre > upper and not (rise_is_gain and may_be_worse):
            return Finding("above", wide, narrow.error, may_be_worse)
        if wide.high < 0 and wide.centre < lower and not (self.rise_is_worse and may_be_worse):
            return Finding("below", wide, narrow.error, may_be_worse)
        if lower <= narrow.low and narrow.high <= upper and not (may_rise or may_fall):
            return Finding("same", narrow, narrow.error, False)
        return Finding("inconclusive", bounds, bounds.error, may_be_worse)

    def is_done(self, pairs: Sequence[Pair]) -> bool:
        """Say whether sampling stops: at a look that decides, or if no later one is likely to."""
        count = len(pairs)
        if self._has_repeated(pairs):
            return True
        if count not in LOOKS:
            return False
        usual, excess = _estimates(pairs)
        now = self._decide(usual, excess)
        if count == LOOKS[-1] or now.decision != "inconclusive":
            return True
        if count < _FEWEST_TO_GIVE_UP:
            return False
        # What the last look would find if the estimate moved a little.
        last, rest = (each.grown(LOOKS[-1] / count) for each in (usual, excess))
        moved = (replace(last, centre=last.centre + step * usual.error) for step in _MOVES)
        outlooks = [self._decide(each, rest) for each in moved]
        if now.may_be_worse and self.pairs_needed(pairs):
            return False
        return all(outlook.decision == "inconclusive" for outlook in outlooks)

    def pairs_needed(self, pairs: Sequence[Pair]) -> int | None:
        """Return the look that is likely to pass or fail the gate, if there is one."""
        if len(pairs) < LOOKS[0]:
            return LOOKS[1]
        estimates = _estimates(pairs)
        for look in (look for look in LOOKS if look > len(pairs)):
            outlook = self._decide(*(each.grown(look / len(pairs)) for each in estimates))
            if outlook.decision != "inconclusive" or not outlook.may_be_worse:
                return look
        return None


def _estimates(pairs: Sequence[Pair]) -> tuple[Estimate, Estimate]:
    return estimate([log_ratio(pair.usual) for pair in pairs]), estimate_excess(pairs)
