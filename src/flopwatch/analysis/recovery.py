"""Follow each shift through the later ones of its case, to what is left of it today."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from flopwatch.analysis.shifts import Shift


def followed(shifts: Sequence[Shift], *, directed: bool) -> Iterator[Shift]:
    """`shifts` are those of one case on one runner and branch, in any of its versions.

    Without a direction, a shift counts as one for the worse if it leads away from the first level.
    """
    ordered = sorted(shifts, key=lambda shift: shift.span[::-1])
    level = 0.0
    for index, shift in enumerate(ordered):
        later = [other for other in ordered[index + 1 :] if _bears_on(other, shift)]
        is_away = abs(level + shift.size) > abs(level)
        level += shift.size
        sign = 1 if directed else math.copysign(1, shift.size) * (1 if is_away else -1)
        size, *left = accumulate(sign * each.size for each in (shift, *later))
        back = (o for o, rest in zip(later, left, strict=True) if rest < max(shift.threshold, 1e-9))
        now = shift.new
        for other in later:
            now = now * other.ratio if other.ratio else other.new
        yield replace(
            shift,
            size=size,
            directed=directed,
            left=min([size, *left[-1:]]),
            now=now,
            until=later[0].span[1] if later else None,
            recovered_in=next((other.span[1] for other in back), None) if size > 0 else None,
        )


def _bears_on(later: Shift, shift: Shift) -> bool:
    """The machine cannot undo what the code has done, nor the other way round.

    A newer version may have been run on old commits too, and then shows their steps again.
    """
    if (shift.pair and later.cleared) or (shift.cleared and later.pair):
        return False
    if later.of_reruns != shift.of_reruns:
        return False
    return later.series is shift.series or later.span[0] >= shift.series.points["run"][-1]
