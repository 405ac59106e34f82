"""Which cases the next pair of processes takes."""

import math
import random
import statistics
from collections.abc import Sequence

from flopwatch.stats.evidence import Evidence
from flopwatch.stats.paired import LOOKS, estimate, is_promising, is_vague, leaning, looks_changed
from flopwatch.stats.verdicts import ONE_CASES_SECONDS, ONE_CASES_SHARE

_USUAL_PAIRS = 12  # what most cases take to be decided
_SUSPECTS_SHARE = 1 / 40  # of the budget, for one pair
_LEADS_SHARE = 1 / 2
_CALM_SHARE, _LEAST_CALM = 1 / 5, 60.0  # of the budget, and in seconds
_SCREEN_CHANGE, _SCREEN_PAIRS = 0.05, 3
_RUNS_IN_TWO_PAIRS = 8


class Schedule:
    """If the budget cannot decide every case, the leads and what looks changed come first.

    `evidence` has the best leads first. `first_tries` bounds the seconds for them in one round.
    """

    def __init__(
        self,
        evidence: Sequence[Evidence],
        budget: float,
        threshold: float,
        *,
        only_changed: bool = False,
    ) -> None:
        self.first_tries = budget / 8
        self._evidence = evidence
        self._budget = budget
        self._threshold = threshold
        self._only_changed = only_changed
        self._spent = self._on_suspects = 0.0
        self._following = False

    def next(self, spent: float) -> list[Evidence]:
        """Return the cases for one round, given the seconds so far, or none at the end."""
        self._on_suspects += (spent - self._spent) * self._following
        self._spent = spent
        waiting = [found for found in self._evidence if found.needs_pairs]
        if self._only_changed:
            waiting = self._worth_overtime(waiting)
        waiting = [found for found in waiting if self._is_worth_more(found)]
        waiting = self._without_slow_imports(waiting)
        untried = [found for found in waiting if not found.seconds]
        needed = _USUAL_PAIRS * sum(found.seconds_a_pair for found in waiting)
        pressed = spent and (untried or spent + needed > self._budget)
        # Once nothing else could fail the gate, they get the greater part.
        share = 1 / 3 if any(found.may_be_slower for found in waiting) else 2 / 3
        suspects = self._suspects(waiting) if pressed and self._on_suspects < share * spent else []
        self._following = bool(suspects)
        if pressed and not suspects and spent < _LEADS_SHARE * self._budget:
            leads = [found for found in waiting if found.is_lead and found.may_be_slower]
            waiting = [found for found in leads if found.seconds < self.first_tries] or waiting
            untried = [found for found in waiting if not found.seconds]
        due = suspects or self._fair(waiting)
        return untried if untried and not suspects else random.sample(due, len(due))

    def _without_slow_imports(self, waiting: list[Evidence]) -> list[Evidence]:
        """Such a module holds up every pair, so its cases wait until the others are done.

        If it has a lead, they wait only a while, and only for other leads.
        """
        quick = [found for found in waiting if found.loading <= _SUSPECTS_SHARE * self._budget]
        quick_leads, leads = (sum(found.is_lead for found in part) for part in (quick, waiting))
        is_due = leads > quick_leads and (not quick_leads or self._spent > self.first_tries)
        return waiting if is_due else quick or waiting

    def _is_worth_more(self, found: Evidence) -> bool:
        """No case uses up the budget, and none that will pass the gate keeps the others waiting."""
        most = max(ONE_CASES_SECONDS, ONE_CASES_SHARE * self._budget)
        if (
            not (found.seconds or found.is_lead)
            and most < _RUNS_IN_TWO_PAIRS * found.estimate < math.inf
        ):
            found.note, found.too_long = "one call takes too much of the budget", True
            return False
        if len(found.pairs) < LOOKS[1]:
            return found.touched or not found.pairs or leaning(found.ratios) > self._threshold
        if not (found.touched or is_promising(found.ratios, self._threshold)):
            return False
        if found.seconds > most:
            return False
        is_early = self._spent < max(_LEAST_CALM, _CALM_SHARE * self._budget)
        return is_early or found.may_be_slower or is_promising(found.ratios, self._threshold)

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
            if found.pairs and (change := self._change(found)) > self._threshold
        )
        chosen: list[Evidence] = []
        seconds = 0.0
        for _, found in sorted(nearness, key=lambda each: -each[0]):
            seconds += found.seconds_a_pair
            if chosen and seconds > _SUSPECTS_SHARE * self._budget:
                break
            chosen.append(found)
        return chosen

    def _change(self, found: Evidence) -> float:
        """A small change shows in the estimate long before the pairs agree on it."""
        if len(found.pairs) >= LOOKS[0] and is_promising(found.ratios, self._threshold):
            return abs(estimate(found.ratios).centre)
        return leaning(found.ratios)

    def _fair(self, waiting: Sequence[Evidence]) -> list[Evidence]:
        """A slow case waits while quicker ones are undecided."""
        usual = statistics.median_low([found.seconds for found in waiting] or [0])
        allowance = max(3 * usual, self._budget / max(1, len(self._evidence)))
        return [found for found in waiting if found.seconds <= allowance]


class Screen:
    """One pair for as many untouched cases as the seconds allow, and more if it shows a change."""

    def __init__(self, evidence: Sequence[Evidence], seconds: float, threshold: float) -> None:
        self.first_tries = 0.0
        self._evidence, self._seconds = evidence, seconds
        self._notable = max(threshold, _SCREEN_CHANGE)

    def next(self, spent: float) -> list[Evidence]:
        waiting = [found for found in self._evidence if found.needs_pairs]
        self.first_tries = 0.75 * self._seconds - spent
        again = [
            found
            for found in waiting
            if found.seconds and len(found.pairs) < _SCREEN_PAIRS
            if not found.pairs or leaning(found.ratios) > self._notable
        ]
        again.sort(key=lambda found: -leaning(found.ratios or [math.inf]))
        longest = self.first_tries / _RUNS_IN_TWO_PAIRS
        untried = [f for f in waiting if not f.seconds and f.estimate + f.loading < longest]
        return again or untried

    def suspects(self) -> list[Evidence]:
        """Those whose pairs all show the change, or that have failed once, are taken up in full."""
        return [
            found
            for found in self._evidence
            if found.needs_pairs and (found.pairs or any(found.outcomes))
            if not found.pairs or leaning(found.ratios) > self._notable
        ]
