"""Find the commit with the greatest regression in a range, by comparing in turns."""

import math
from collections.abc import Callable, Mapping, Sequence

from flopwatch.commands.runner import Measured
from flopwatch.core.errors import UserError

Steps = Mapping[str, float]
"""The log-ratio of each case between two commits."""

_TIMED_OUT = 100.0  # beyond any ratio


class Unusable(Exception):
    """A commit cannot be built, or runs no case."""

    def __init__(self, commit: str) -> None:
        self.commit = commit


def steps_of(measured: Measured, base: str) -> Steps:
    run = measured.run
    steps = {case.name: math.log(case.change.ratio) for case in run.cases if case.change}
    for case, found in measured.evidence.items():
        before, after = found.outcomes
        if before and after and before.status == "ok" and case.name not in steps:
            if found.timed_out and case.timed:
                steps[case.name] = _TIMED_OUT
            elif found.pairs:  # zero or negative, so that it has no ratio
                steps[case.name] = math.fsum(found.ratios) / len(found.pairs)
    if not steps:
        raise Unusable(base if any(case.status == "ok" for case in run.cases) else run.commit)
    return steps


def find(commits: Sequence[str], compare: Callable[[str, str, str], Steps], *, invert: bool) -> str:
    """`commits` are oldest first. Go on in the half that holds the greater step.

    `compare` sets its second commit against the first, and is told the end of the range too.
    """
    left, sign = list(commits), -1 if invert else 1
    whole: Steps | None = None
    while len(left) > 2:
        middle = len(left) // 2
        try:
            whole = whole or compare(left[0], left[-1], left[-1])
            first = compare(left[0], left[middle], left[-1])
        except Unusable as unusable:
            whole = None if unusable.commit == left[0] else whole
            left.remove(unusable.commit)
            if not whole and len(left) < 3:
                raise UserError("Too many commits failed") from None
            continue
        second = {name: whole[name] - step for name, step in first.items() if name in whole}
        early, late = (
            max((sign * x for x in half.values()), default=0) for half in (first, second)
        )
        left, whole = (left[: middle + 1], first) if early >= late else (left[middle:], second)
    return left[-1]
