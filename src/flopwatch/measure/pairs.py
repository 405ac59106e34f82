"""Measure two commits in fresh pairs of processes, until each case is decided."""

import contextlib
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from flopwatch.cases import Case
from flopwatch.measure.turns import OutOfTime, Player, Side, take_turns
from flopwatch.progress import Progress
from flopwatch.records import CaseResult


@dataclass
class Tally:
    """What the pairs so far have found of one case. Each twosome is base, then head."""

    case: Case
    pairs: list[tuple[float, float]] = field(default_factory=list)
    outcomes: tuple[CaseResult | None, ...] = (None, None)
    number: int = 0
    seconds: float = 0.0
    alone: bool = False
    done: bool = False


class Pairs:
    def __init__(
        self,
        sides: Sequence[Side],
        cases: Sequence[Case],
        is_done: Callable[[Tally], bool],
        budget: float,
    ) -> None:
        self.tallies = [Tally(case, alone=case.needs_own_process) for case in cases]
        self.out_of_time = False
        self._sides = sides
        self._is_done = is_done
        self._budget = budget
        self._deadline = time.monotonic() + budget
        self._trying = 0.0
        self._progress = Progress("Comparing", len(cases))

    def run(self) -> None:
        with self._progress:
            try:
                while due := self._due():
                    self._run_pair(due)
            except OutOfTime:
                self.out_of_time = True

    def _due(self) -> list[Tally]:
        """Share the time fairly: a slow case waits while quicker ones are undecided."""
        waiting = [tally for tally in self.tallies if not tally.done]
        usual = statistics.median_low([tally.seconds for tally in waiting if tally.seconds] or [0])
        allowance = max(3 * usual, self._budget / len(self.tallies))
        due = [tally for tally in waiting if tally.seconds <= allowance]
        random.shuffle(due)
        return due

    def _run_pair(self, due: list[Tally]) -> None:
        self._trying = 0.0
        shared: dict[str | None, list[Tally]] = defaultdict(list)
        for tally in due:
            if not tally.alone:
                shared[tally.case.device].append(tally)
        self._run_groups(list(shared.values()))
        for tally in due:
            if tally.alone and not self._must_wait(tally):
                self._run_groups([[tally]])

    def _must_wait(self, tally: Tally) -> bool:
        """In a long suite, first tries must leave time for the quick cases to be decided."""
        return not tally.seconds and self._trying > self._budget / 8

    def _run_groups(self, groups: list[list[Tally]]) -> None:
        """Start two processes for each group. They start side by side, while nothing is timed."""
        seed = random.randrange(1, 2**32)
        with contextlib.ExitStack() as stack:
            teams: list[dict[int, Player]] = [{} for _ in groups]
            for group, team in zip(groups, teams, strict=True):
                cases = [tally.case for tally in group]
                for index in random.sample([0, 1], 2):
                    team[index] = Player(self._sides[index], cases, seed, self._deadline)
                    stack.callback(team[index].close)
            for player in (player for team in teams for player in team.values()):
                player.await_start()
            for group, team in zip(groups, teams, strict=True):
                for tally in group:
                    if not self._must_wait(tally):
                        self._take(tally, team)
                for player in team.values():
                    player.close()

    def _take(self, tally: Tally, team: dict[int, Player]) -> None:
        start = time.monotonic()
        if start > self._deadline:
            raise OutOfTime
        done = sum(each.done for each in self.tallies)
        self._progress.update(done, f"{len(self.tallies) - done} undecided")
        order = random.sample([0, 1], 2)
        tally.number, values = take_turns(tally.case, [team[i] for i in order], tally.number)
        took = time.monotonic() - start
        self._trying += 0 if tally.seconds else took
        tally.seconds += took
        outcomes = team[0].outcome, team[1].outcome
        statuses = {outcome.status for outcome in outcomes if outcome}
        if "failed" in statuses and not (tally.case.device or tally.alone):
            tally.alone = True  # as it would be in asv; what ran before it may be to blame
            return
        tally.outcomes = outcomes
        if statuses == {"ok"}:
            tally.pairs.append((values[order.index(0)], values[order.index(1)]))
        tally.done = statuses != {"ok"} or self._is_done(tally)
