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
from flopwatch.stats.paired import LOOKS
from flopwatch.stats.turns import Turn, undisturbed

_LEAST_PATIENCE = 10.0  # seconds; a first call may have to compile
_BASE_MISHAPS = 3
_WORTH_A_START = (
    2  # the time for repeated setups, as a multiple of what the processes took to start
)


@dataclass
class Tally:
    """What the pairs so far have found of one case. Each twosome is base, then head."""

    case: Case
    pairs: list[Turn] = field(default_factory=list)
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
        precision: float,
        unshared: Sequence[Path] = (),
    ) -> None:
        """`precision` is the error of a log-ratio at which a pair has taken turns enough."""
        self.tallies = [Tally(case, alone=case.needs_own_process) for case in cases]
        self.out_of_time = False
        self._sides = sides
        self._unshared = unshared
        self._is_done = is_done
        self._budget = budget
        self._precision = precision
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
        start = time.monotonic()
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
            share = (time.monotonic() - start) / max(1, sum(map(len, groups)))
            for group, team in zip(groups, teams, strict=True):
                for tally in group:
                    if not self._must_wait(tally):
                        self._take(tally, team[0], team[1], _WORTH_A_START * share)
                for player in team.values():
                    player.close()

    def _take(self, tally: Tally, base: Player, head: Player, spare: float) -> None:
        start = time.monotonic()
        if start > self._clock.deadline:
            raise OutOfTime
        done = sum(each.done for each in self.tallies)
        self._progress.update(done, f"{len(self.tallies) - done} undecided")
        tally.cut_short = "time ran out while it was running"
        turns = self._turns(tally, base, head, start + spare)
        tally.cut_short = None
        took = time.monotonic() - start
        self._trying += 0 if tally.seconds else took
        tally.seconds += took
        if self._counts(tally, base, head):
            tally.pairs.append(undisturbed(turns))
            tally.done = self._is_done(tally)

    def _turns(self, tally: Tally, base: Player, head: Player, until: float) -> list[Turn]:
        """A device case that is slow to decide is set up again and again, up to `until`.

        Where a setup's arrays land can move the time by a tenth, and another setup costs far less
        than other processes. A plain case is set up for each batch anyway.
        """
        # The first processes may share the cores with a driver that is still compiling.
        known = tally.number if len(tally.pairs) > 1 else 0
        number, turns = take_turns(tally.case, base, head, known, self._precision)
        tally.number = max(tally.number, number)
        stubborn = tally.case.device and tally.case.timed and len(tally.pairs) >= LOOKS[0]
        while stubborn and time.monotonic() < until and base.ran and head.ran:
            turns += take_turns(tally.case, base, head, number, self._precision)[1]
        return turns

    def _counts(self, tally: Tally, base: Player, head: Player) -> bool:
        """Say whether both sides ran. If not, settle what becomes of the case."""
        assert base.outcome and head.outcome
        statuses = base.outcome.status, head.outcome.status
        patience = self._clock.patience
        impatient = patience < tally.case.timeout and max(base.longest, head.longest) >= patience
        if impatient and not (base.ran and base.longest < patience / 10):
            tally.cut_short, tally.done = "one call takes too much of the budget", True
            return False
        tally.outcomes = base.outcome, head.outcome
        if base.ran and head.ran:
            return True
        if "failed" in statuses and not (tally.case.device or tally.alone or impatient):
            tally.alone = True  # as it would be in asv; what ran before it may be to blame
        elif tally.pairs and head.ran and tally.base_mishaps < _BASE_MISHAPS:
            tally.base_mishaps += 1
        else:
            tally.done = True
        return False
