"""Find the steps in a noisy series that has outliers.

Moving windows of several widths propose steps, on a copy without the outliers. A step stays if
it is large enough, stands out of the noise on both sides, and lasts longer than outliers do.
Steps with no jump of their own become one drift, if a slope fits them better.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from flopwatch.stats.ramp import fit_ramp
from flopwatch.stats.step_position import locate

Floats = NDArray[np.float64]

_SHORTEST = 3  # a running median of five takes anything shorter for outliers
_OUTLIER = 3.5  # in standard deviations
_JUMP = 5  # standard deviations; noise alone puts smaller ones into a slope
_SHORTEST_DRIFT = 6
# In variances of the noise: what a slope must gain over one step, and what each further step costs.
_SLOPE_COST, _STEP_COST = 14, 10
RUN_OF_OUTLIERS = 0.001
"""The chance, in one series, that outliers in a row pass for a step."""


@dataclass(frozen=True)
class Step:
    """The level goes from `before` to `after`, and `index` is the first point on the new one.

    `likely` and `possible` are the least and the greatest index that the noise allows. A step
    at an end of the series may rest on too few points to be told from outliers: `doubtful` is
    their number, and 0 for any other step. A `drift` takes all of `likely` to reach its new level.
    """

    index: int
    before: float
    after: float
    likely: tuple[int, int]
    possible: tuple[int, int]
    doubtful: int = 0
    drift: bool = False


@dataclass(frozen=True, eq=False)
class Fit:
    """`outliers` are the indices of the points that lie far off their level, by `distances`."""

    steps: tuple[Step, ...]
    outliers: NDArray[np.intp]
    distances: Floats


def find_steps(y: Floats, smallest: float, spread: float = 0.0) -> Fit:
    """Find steps of at least `smallest`. `spread` is a guess at the noise, for a short series."""
    n = len(y)
    if n < 2 or y.max() - y.min() < max(smallest, 1e-12):
        return Fit((), np.empty(0, np.intp), np.empty(0))
    noise = _noise(y, prior=max(spread, 0.4 * smallest, 1e-9))
    # Noise alone reaches sqrt(2 ln n) somewhere, and few points tell its size badly.
    critical = (1.5 + math.sqrt(2 * math.log(n))) * (1 + 2 / n)
    # Where noise alone passes `smallest`, this is the only guard left, so it is stricter.
    critical *= min(max(0.7 + 0.6 * noise / max(smallest, 1e-9), 1), 1.2)

    bounds, shortest, clean = [0, n], _SHORTEST, y
    if n >= 2 * _SHORTEST:
        padded = np.concatenate([y[2:0:-1], y, y[-2:-4:-1]])
        smooth = np.sort([padded[i : i + n] for i in range(5)], axis=0)[2]
        wild = np.abs(y - smooth) > _OUTLIER * noise
        clean = np.where(wild, smooth, y)
        rate = min((int(wild.sum()) + 0.3) / (n + 5), 0.5)
        shortest = max(_SHORTEST, math.ceil(math.log(RUN_OF_OUTLIERS / n, rate)))
        bounds = _propose(clean, noise * critical, smallest)
        bounds = _prune(y, clean, bounds, noise, critical, smallest, shortest)

    levels = [median(y[a:b]) for a, b in pairwise(bounds)]
    steps = []
    for i, (before, after) in enumerate(pairwise(levels), 1):
        index, likely, possible = locate(y, bounds[i - 1], bounds[i + 1], before, after, noise)
        bounds[i] = index
        steps.append(Step(index, before, after, likely, possible))

    limit = noise * critical
    last = _at_end(y[bounds[-2] :], limit, smallest, shortest)
    if last:
        length, rest, edge = last
        index = bounds[-1] = n - length
        levels[-1] = rest
        steps.append(Step(index, rest, edge, (index, index), (index, index), length))
    first = _at_end(y[: bounds[1]][::-1], limit, smallest, shortest)
    if first:
        index, rest, edge = first
        bounds[0], levels[0] = index, rest
        steps.insert(0, Step(index, edge, rest, (index, index), (index, index), index))

    distances = np.abs(y[bounds[0] : bounds[-1]] - np.repeat(levels, np.diff(bounds)))
    far = np.flatnonzero(distances > max(_OUTLIER * noise, smallest))
    steps = _with_drifts(y, clean, steps, noise, smallest)
    return Fit(tuple(steps), far + bounds[0], distances[far])


def _with_drifts(
    y: Floats, clean: Floats, steps: list[Step], noise: float, smallest: float
) -> list[Step]:
    def slope(place: int) -> float:
        """Its sign, or 0 for a step that jumps."""
        at, size = steps[place].index, steps[place].after - steps[place].before
        near = y if steps[place].doubtful else clean
        jump = median(near[at : at + _SHORTEST]) - median(near[max(0, at - _SHORTEST) : at])
        return 0 if jump / size > 0.6 and abs(jump) > _JUMP * noise else math.copysign(1, size)

    edges, kept = [0, *(step.index for step in steps), len(y)], dict(enumerate(steps))
    for sign, group in groupby(range(len(steps)), slope):
        places = list(group)
        bounds = edges[places[0] : places[-1] + 3]
        if not sign or bounds[-1] - bounds[0] <= _SHORTEST_DRIFT:
            continue
        ramp = fit_ramp(clean[bounds[0] : bounds[-1]])
        stairs = sum(float(clean[a:b].var()) * (b - a) for a, b in pairwise(bounds) if b > a)
        stairs += noise**2 * (_STEP_COST * (len(places) - 1) - _SLOPE_COST)
        is_long = ramp.last - ramp.first >= _SHORTEST_DRIFT
        if is_long and ramp.squared_error < stairs and sign * (ramp.after - ramp.before) > smallest:
            kept = {place: step for place, step in kept.items() if place not in places}
            first, last = bounds[0] + ramp.first, bounds[0] + ramp.last
            span = first + 1, last
            kept[places[0]] = Step(last, ramp.before, ramp.after, span, span, drift=True)
            if earlier := kept.get(places[0] - 1):
                kept[places[0] - 1] = replace(earlier, after=ramp.before)
            if later := kept.get(places[-1] + 1):
                kept[places[-1] + 1] = replace(later, before=ramp.after)
    return [step for _, step in sorted(kept.items()) if step.after != step.before]


def median(y: Floats) -> float:
    """np.median spends ten times as long on its checks as on a short array."""
    ordered = np.sort(y)
    return float(ordered[len(y) // 2] + ordered[(len(y) - 1) // 2]) / 2


def _noise(y: Floats, prior: float) -> float:
    """Estimate the standard deviation from neighbours' differences, which a step hardly moves."""
    gaps = np.sort(np.abs(y[1:] - y[:-1]))[:-1]  # the largest may be the step
    measured = float(gaps[int(0.6 * len(gaps))]) / 1.19 if len(gaps) else 0.0
    return math.sqrt((3 * prior**2 + len(gaps) * measured**2) / (3 + len(gaps)))


def _propose(clean: Floats, limit: float, smallest: float) -> list[int]:
    """Split where two neighbouring windows differ most, again and again."""
    sums = np.concatenate([[0.0], np.cumsum(clean - clean[0])])
    bounds = [0, len(clean)]
    pending = [(0, len(clean))]
    while pending:
        start, stop = pending.pop()
        if stop - start < 2 * _SHORTEST:
            continue
        at = np.arange(start + _SHORTEST, stop - _SHORTEST + 1)
        widths = 3 ** np.arange(1, math.ceil(math.log(stop - start, 3)) + 1)[:, None]
        left, right = np.minimum(widths, at - start), np.minimum(widths, stop - at)
        change = np.abs((sums[at + right] - sums[at]) / right - (sums[at] - sums[at - left]) / left)
        score = change * np.sqrt(left * right / (left + right)) * (change > smallest / 2)
        best = int(score.argmax())
        if score.flat[best] > 0.8 * limit:
            split = int(at[best % len(at)])
            bounds.append(split)
            pending += [(start, split), (split, stop)]
    return sorted(bounds)


def _prune(
    y: Floats,
    clean: Floats,
    bounds: list[int],
    noise: float,
    critical: float,
    smallest: float,
    shortest: int,
) -> list[int]:
    """Drop the smallest of the steps that do not hold, until all hold."""

    @cache
    def segment(start: int, stop: int) -> tuple[float, float, float]:
        """Return the level, the mean without outliers, and that mean's variance."""
        level, mean = median(y[start:stop]), float(clean[start:stop].mean())
        scatter = 1.25 * float(np.abs(clean[start:stop] - mean).mean())
        count = stop - start  # the scatter of a few points says little
        variance = (_SHORTEST * noise**2 + count * scatter**2) / (_SHORTEST + count)
        return level, mean, max(noise**2, variance) / count

    @cache
    def verdict(start: int, split: int, stop: int) -> tuple[bool, float]:
        (before, old, left), (after, new, right) = segment(start, split), segment(split, stop)
        size = abs(after - before)
        moved = (y[start:stop] > (before + after) / 2) == (after > before)
        support = min((~moved[: split - start]).sum(), moved[split - start :].sum())
        error = math.sqrt(left + right)
        # Among all windows of plain noise, the most extreme may just reach `smallest`.
        clear = abs(new - old) > critical * error and size > smallest + error
        return bool(clear and support >= shortest), size

    while len(bounds) > 2:
        (holds, _), weakest = min(
            (verdict(*bounds[i - 1 : i + 2]), i) for i in range(1, len(bounds) - 1)
        )
        if holds:
            break
        del bounds[weakest]
    return bounds


def _at_end(
    y: Floats, limit: float, smallest: float, shortest: int
) -> tuple[int, float, float] | None:
    """If the last few points all stand apart, return their number, the others' level and theirs."""
    if len(y) < 2:
        return None
    inner = median(y[: max(1, len(y) - shortest)] if len(y) >= 2 * shortest else y[: len(y) // 2])
    jump = float(y[-1]) - inner
    if abs(jump) <= smallest / 2:
        return None
    length = 1
    while length < min(shortest, len(y) // 2) and (y[-1 - length] - inner) / jump > 0.5:
        length += 1
    rest, edge = y[:-length], y[-length:]
    level = median(rest)
    if abs(float(rest[-1]) - level) > abs(float(rest[-1]) - median(edge)):
        return None
    # The nearest of them counts, so that one outlier cannot carry an ordinary neighbour.
    size = float((np.sign(jump) * (edge - level)).min())
    if size < max(smallest, limit * math.sqrt(1 / length + 1 / len(rest))):
        return None
    return length, level, median(edge)
