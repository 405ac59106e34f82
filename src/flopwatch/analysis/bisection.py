"""Settle one event on one runner by measuring again."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from flopwatch.analysis.differences import Difference
from flopwatch.analysis.shifts import Shift
from flopwatch.core.case import ERROR_UNIT
from flopwatch.core.errors import UserError
from flopwatch.core.records import Hotspot
from flopwatch.core.units import change, quantity
from flopwatch.stats.verdicts import CaseVerdict, Comparison

_CASES = 6

Measure = Callable[[str, str, Sequence[str], float], Comparison]
"""Compares a base and a head on the named cases, with a threshold."""
Between = Callable[[str, str], list[str]]
"""Lists the commits after one, up to and including another, oldest first."""


@dataclass(frozen=True)
class Answer:
    """What was found for some of the cases."""

    cause: Literal["code", "environment", "noise"]
    shifts: Sequence[Shift]
    detail: str
    culprit: str | None = None
    ratio: float | None = None
    why: tuple[Hotspot, ...] = ()


@dataclass(frozen=True)
class _Sorted:
    """The cases that showed their step between two commits, and those that surely did not."""

    moved: list[Shift]
    steady: list[Shift]
    verdicts: dict[str, CaseVerdict]
    libraries: list[Difference]


def representatives(shifts: Sequence[Shift]) -> list[Shift]:
    """Take the worst few, from as many benchmarks as there are. `shifts` are worst first."""
    families: dict[str, list[Shift]] = {}
    for shift in shifts:
        families.setdefault(shift.series.case.benchmark.name, []).append(shift)
    return [shift for rank in zip_longest(*families.values()) for shift in rank if shift][:_CASES]


def _share(shift: Shift, start: float, end: float) -> float:
    """How much of the stored step lies between two values."""
    if shift.ratio and start > 0 and end > 0:
        return math.log(end / start) / math.log(shift.ratio)
    return (end - start) / (shift.new - shift.old)


def _values(verdict: CaseVerdict) -> tuple[float, float] | None:
    is_error = verdict.case.unit == ERROR_UNIT
    base, head = (
        (verdict.base_error, verdict.head_error) if is_error else (verdict.base, verdict.head)
    )
    return None if base is None or head is None else (base, head)


class Bisection:
    def __init__(self, measure: Measure, between: Between) -> None:
        self._measure = measure
        self._between = between

    def answers(self, shifts: list[Shift], ranges: Sequence[tuple[str, str]]) -> Iterator[Answer]:
        """Look in each range in turn. A case whose step is in none is judged by its level now."""
        outcomes = []
        for before, after in dict.fromkeys(ranges):
            if shifts:
                outcomes.append(self._compare(before, after, shifts))
                yield from self._blame(before, after, outcomes[-1])
                shifts = outcomes[-1].steady
        yield from _by_level(ranges[0][0], shifts, outcomes[0])

    def _compare(self, base: str, head: str, shifts: Sequence[Shift]) -> _Sorted:
        # The stored step may be overstated. Against a third, "not there" is still decided quickly.
        threshold = min(math.expm1(min(min(shift.size for shift in shifts), 1) / 3), 0.5)
        found = self._measure(base, head, [shift.series.case.name for shift in shifts], threshold)
        verdicts = {verdict.case.name: verdict for verdict in found.cases}
        moved: list[Shift] = []
        steady: list[Shift] = []
        for shift in shifts:
            verdict = verdicts.get(shift.series.case.name)
            values = verdict and _values(verdict)
            if verdict and values and verdict.verdict != "inconclusive":
                worse = verdict.verdict in ("slower", "changed") or verdict.case.unit == ERROR_UNIT
                # The paired ratio is steadier than that of the two medians.
                paired = (1.0, verdict.ratio) if verdict.ratio and shift.ratio else values
                (moved if worse and _share(shift, *paired) > 1 / 3 else steady).append(shift)
        libraries = [Difference(name, *pair) for name, pair in found.libraries.items()]
        return _Sorted(moved, steady, verdicts, libraries)

    def _blame(self, before: str, after: str, whole: _Sorted) -> Iterator[Answer]:
        """Bisect for the worst case, see which others that commit explains, and go on."""
        left = whole.moved if before != after else []
        while left:
            low, high, parent = self._bisect(before, after, left[0])
            found = whole if (low, high) == (before, after) else self._compare(low, high, left)
            explained = [shift for shift in left if shift in found.moved]
            if explained and parent:
                verdict = found.verdicts[explained[0].series.case.name]
                size = f"is {change(verdict.ratio)} against" if verdict.ratio else "is worse than"
                pins = "".join(f" It changes {library}." for library in found.libraries)
                detail = f"Measured again, {high[:8]} {size} its parent.{pins}"
                yield Answer("code", explained, detail, high, verdict.ratio, verdict.why)
            else:
                # Commits that cannot be measured hide it, or several commits share it.
                low, high = (low, high) if explained else (before, after)
                explained = explained or left[:1]
                detail = f"Measured again, it lies in {low[:8]}..{high[:8]}, but in no one commit."
                yield Answer("code", explained, detail)
            left = [shift for shift in left if shift not in explained]

    def _bisect(self, before: str, after: str, shift: Shift) -> tuple[str, str, bool]:
        """Return the last good commit, the first bad one, and whether they are neighbours."""
        inner, low, high = self._between(before, after)[:-1], before, after
        while inner:
            middle = len(inner) // 2
            try:
                found = self._compare(before, inner[middle], [shift])
            except UserError:  # it cannot be built
                found = None
            if found and found.moved:
                inner, high = inner[:middle], inner[middle]
            elif found and found.steady:
                inner, low = inner[middle + 1 :], inner[middle]
            else:
                del inner[middle]
        return low, high, len(self._between(low, high)) == 1


def _by_level(before: str, shifts: Sequence[Shift], outcome: _Sorted) -> Iterator[Answer]:
    """The two commits are alike now. Either both are slow, or neither is. The majority decides."""
    now = [(s, pair[0]) for s in shifts if (pair := _values(outcome.verdicts[s.series.case.name]))]
    slow = [(shift, value) for shift, value in now if _share(shift, shift.old, value) > 0.5]
    if not now:
        return
    both_slow = 2 * len(slow) >= len(now)
    shift, value = slow[0] if both_slow else next(pair for pair in now if pair not in slow)
    unit = shift.series.case.benchmark.unit
    figures = (
        f"{shift.series.case.name} was {quantity(shift.old, unit)} and is {quantity(value, unit)}"
    )
    ratio = value / shift.old if shift.ratio else None
    if both_slow:
        detail = f"Measured again, the old commit {before[:8]} is now slow too: {figures}."
        yield Answer("environment", shifts, detail, ratio=ratio)
    else:
        yield Answer("noise", shifts, f"Measured again, the step is gone: {figures}.", ratio=ratio)
