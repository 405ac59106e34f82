"""Which cases the next pair of processes takes."""

import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from flopwatch.core.case import Case
from flopwatch.core.records import CaseResult
from flopwatch.stats.cost import Pair, log_ratio
from flopwatch.stats.paired import leaning

_USUAL_PAIRS = 12  # what most cases take to be decided
_SUSPECTS_SHARE = 1 / 40  # of the budget, for one pair


@dataclass
class Tally:
    """What the pairs so far have found of one case. Each twosome is base, then head."""

    case: Case
    pairs: list[Pair] = field(default_factory=list)
    outcomes: tuple[CaseResult | None, ...] = (None, None)
    number: int = 0
    seconds: float = 0.0
    alone: bool = False
    apart: bool = False
    """The sides cannot hold its arrays at once, so one finishes before the other begins."""
    mishaps: int = 0
    too_long: bool = False
    """One request took longer than the budget allows."""
    note: str | None = None
    """Why it got no more pairs, or what went wrong once and not again."""
    done: bool = False

    @property
    def ratios(self) -> list[float]:
        return [log_ratio(pair.usual) for pair in self.pairs]

    @property
    def fails_on_both(self) -> bool:
        return all(outcome and outcome.status == "failed" for outcome in self.outcomes)

    @property
    def seconds_a_pair(self) -> float:
        return self.seconds / max(1, len(self.pairs))


class Schedule:
    """If the budget cannot decide every case, a third of it goes to those that look changed."""

    def __init__(self, tallies: Sequence[Tally], budget: float, threshold: float) -> None:
        self._tallies = tallies
        self._budget = budget
        self._threshold = threshold
        self._spent = self._on_suspects = 0.0
        self._following = False

    def next(self, spent: float) -> list[Tally]:
        """Return the cases in a random order, given the seconds so far, or none at the end."""
        self._on_suspects += (spent - self._spent) * self._following
        self._spent = spent
        waiting = [tally for tally in self._tallies if not tally.done]
        untried = [tally for tally in waiting if not tally.seconds]
        needed = _USUAL_PAIRS * sum(tally.seconds_a_pair for tally in waiting)
        pressed = untried or spent + needed > self._budget
        suspects = self._suspects(waiting) if pressed and self._on_suspects < spent / 3 else []
        self._following = bool(suspects)
        due = suspects or untried or self._fair(waiting)
        return random.sample(due, len(due))

    def _suspects(self, waiting: Sequence[Tally]) -> list[Tally]:
        """Take those whose verdict is nearest: a large change, and a quick case."""
        nearness = (
            (change / math.sqrt(tally.seconds_a_pair), tally)
            for tally in waiting
            if tally.pairs and (change := leaning(tally.ratios)) > self._threshold
        )
        chosen: list[Tally] = []
        seconds = 0.0
        for _, tally in sorted(nearness, key=lambda each: -each[0]):
            seconds += tally.seconds_a_pair
            if chosen and seconds > _SUSPECTS_SHARE * self._budget:
                break
            chosen.append(tally)
        return chosen

    def _fair(self, waiting: Sequence[Tally]) -> list[Tally]:
        """A slow case waits while quicker ones are undecided."""
        usual = statistics.median_low([tally.seconds for tally in waiting] or [0])
        allowance = max(3 * usual, self._budget / len(self._tallies))
        return [tally for tally in waiting if tally.seconds <= allowance]
