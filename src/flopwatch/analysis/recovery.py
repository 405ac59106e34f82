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
        earlier, level = level, level + shift.size
        is_away = abs(level) > (shift.threshold if level * earlier < 0 else abs(earlier))
        sign = 1 if directed else math.copysign(1, shift.size) * (1 if is_away else -1)
        sizes = list(accumulate(sign * each.size for each in (shift, *later)))
        levels = list(accumulate(later, _level_after, initial=shift.new))
        left, lasting = min(zip(sizes, levels, strict=True))
        rests = zip(later, sizes[1:], strict=True)
        back = (other.span[1] for other, rest in rests if rest < max(shift.threshold, 1e-9))
        recovered_in = next(back, None) if sizes[0] > 0 else None
        yield replace(
            shift,
            size=sizes[0],
            directed=directed,
            lasting_size=left if recovered_in is None else sizes[0],
            lasting=lasting if recovered_in is None else shift.new,
            now=levels[-1],
            until=later[0].span[1] if later else None,
            recovered_in=recovered_in,
        )


def _level_after(level: float, shift: Shift) -> float:
    return level * shift.ratio if shift.ratio else shift.new


def _bears_on(later: Shift, shift: Shift) -> bool:
    """The machine cannot undo what the code has done, nor the other way round.

    A newer version may have been run on old commits too, and then shows their steps again.
    """
    if (shift.pair and later.cleared) or (shift.cleared and later.pair):
        return False
    if later.of_reruns != shift.of_reruns:
        return False
    return later.series is shift.series or later.span[0] >= shift.series.points["run"][-1]
