"""Which cases the next pair of processes takes."""

import math
import random
import statistics
from collections.abc import Sequence

from flopwatch.stats.evidence import Evidence
from flopwatch.stats.paired import is_vague, leaning, looks_changed

_USUAL_PAIRS = 12  # what most cases take to be decided
_SUSPECTS_SHARE = 1 / 40  # of the budget, for one pair


class Schedule:
    """If the budget cannot decide every case, a third of it goes to those that look changed."""

    def __init__(
        self,
        evidence: Sequence[Evidence],
        budget: float,
        threshold: float,
        *,
        only_changed: bool = False,
    ) -> None:
        self._evidence = evidence
        self._budget = budget
        self._threshold = threshold
        self._only_changed = only_changed
        self._spent = self._on_suspects = 0.0
        self._following = False

    def next(self, spent: float) -> list[Evidence]:
        """Return the cases in a random order, given the seconds so far, or none at the end."""
        self._on_suspects += (spent - self._spent) * self._following
        self._spent = spent
        waiting = [found for found in self._evidence if found.needs_pairs]
        if self._only_changed:
            waiting = self._worth_overtime(waiting)
        untried = [found for found in waiting if not found.seconds]
        needed = _USUAL_PAIRS * sum(found.seconds_a_pair for found in waiting)
        pressed = untried or spent + needed > self._budget
        suspects = self._suspects(waiting) if pressed and self._on_suspects < spent / 3 else []
        self._following = bool(suspects)
        due = suspects or untried or self._fair(waiting)
        return random.sample(due, len(due))

    def _worth_overtime(self, waiting: Sequence[Evidence]) -> list[Evidence]:
        """Where a benchmark has changed, so may a case of it whose few pairs are too noisy."""
        leads = {found for found in self._evidence if looks_changed(found.ratios, self._threshold)}
        changed = {found.case.benchmark for found in leads if not found.needs_pairs}
        return [
            found
            for found in waiting
            if found in leads or (found.case.benchmark in changed and is_vague(found.ratios))
        ]

    def _suspects(self, waiting: Sequence[Evidence]) -> list[Evidence]:
        """Take those whose verdict is nearest: a large change, and a quick case."""
        nearness = (
            (change / math.sqrt(found.seconds_a_pair), found)
            for found in waiting
            if found.pairs and (change := leaning(found.ratios)) > self._threshold
        )
        chosen: list[Evidence] = []
        seconds = 0.0
        for _, found in sorted(nearness, key=lambda each: -each[0]):
            seconds += found.seconds_a_pair
            if chosen and seconds > _SUSPECTS_SHARE * self._budget:
                break
            chosen.append(found)
        return chosen

    def _fair(self, waiting: Sequence[Evidence]) -> list[Evidence]:
        """A slow case waits while quicker ones are undecided."""
        usual = statistics.median_low([found.seconds for found in waiting] or [0])
        allowance = max(3 * usual, self._budget / max(1, len(self._evidence)))
        return [found for found in waiting if found.seconds <= allowance]
