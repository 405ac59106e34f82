"""Measure two commits in fresh pairs of processes, until each case is decided."""

import contextlib
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from flopwatch.cases import Case
from flopwatch.measure.placement import move_in_memory
from flopwatch.measure.turns import Clock, OutOfTime, Player, Side, take_turns
from flopwatch.progress import Progress
from flopwatch.records import CaseResult

_LEAST_PATIENCE = 10.0  # seconds; a first call may have to compile
_BASE_MISHAPS = 3


@dataclass
class Tally:
    """What the pairs so far have found of one case. Each twosome is base, then head."""

    case: Case
    pairs: list[tuple[float, float]] = field(default_factory=list)
    outcomes: tuple[CaseResult | None, ...] = (None, None)
    number: int = 0
    seconds: float = 0.0
    alone: bool = False
    base_mishaps: int = 0
    cut_short: str | None = None
    """Why it got no more pairs, if time was the reason."""
    done: bool = False


class Pairs:
    def __init__(
        self,
        sides: Sequence[Side],
        cases: Sequence[Case],
        is_done: Callable[[Tally], bool],
        budget: float,
        unshared: Sequence[Path] = (),
    ) -> None:
        self.tallies = [Tally(case, alone=case.needs_own_process) for case in cases]
        self.out_of_time = False
        self._sides = sides
        self._unshared = unshared
        self._is_done = is_done
        self._budget = budget
        self._clock = Clock(time.monotonic() + budget, max(_LEAST_PATIENCE, budget / 4))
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
        move_in_memory(self._unshared)
        seed = random.randrange(1, 2**32)
        with contextlib.ExitStack() as stack:
            teams: list[dict[int, Player]] = [{} for _ in groups]
            for group, team in zip(groups, teams, strict=True):
                cases = [tally.case for tally in group]
                for index in random.sample([0, 1], 2):
                    team[index] = Player(self._sides[index], cases, seed, self._clock)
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
        if start > self._clock.deadline:
            raise OutOfTime
        done = sum(each.done for each in self.tallies)
        self._progress.update(done, f"{len(self.tallies) - done} undecided")
        order = random.sample([0, 1], 2)
        tally.cut_short = "time ran out while it was running"
        tally.number, values = take_turns(tally.case, [team[i] for i in order], tally.number)
        tally.cut_short = None
        took = time.monotonic() - start
        self._trying += 0 if tally.seconds else took
        tally.seconds += took
        if self._counts(tally, team[0], team[1]):
            tally.pairs.append((values[order.index(0)], values[order.index(1)]))
            tally.done = self._is_done(tally)

    def _counts(self, tally: Tally, base: Player, head: Player) -> bool:
        """Say whether both sides ran. If not, settle what becomes of the case."""
        assert base.outcome and head.outcome
        statuses = base.outcome.status, head.outcome.status
        patience = self._clock.patience
        impatient = patience < tally.case.timeout and max(base.longest, head.longest) >= patience
        if impatient and not (statuses[0] == "ok" and base.longest < patience / 10):
            tally.cut_short, tally.done = "one call takes too much of the budget", True
            return False
        tally.outcomes = base.outcome, head.outcome
        if statuses == ("ok", "ok"):
            return True
        if "failed" in statuses and not (tally.case.device or tally.alone or impatient):
            tally.alone = True  # as it would be in asv; what ran before it may be to blame
        elif tally.pairs and statuses[1] == "ok" and tally.base_mishaps < _BASE_MISHAPS:
            tally.base_mishaps += 1
        else:
            tally.done = True
        return False
