"""Measure two commits in fresh pairs of processes, until each case is decided."""

import contextlib
import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from flopwatch.core.case import Case
from flopwatch.core.console import Progress
from flopwatch.measure.page_cache import move_in_memory
from flopwatch.measure.schedule import Schedule, Tally
from flopwatch.measure.turns import (
    Clock,
    Effort,
    OutOfTime,
    Player,
    Side,
    Turns,
    take_apart,
    take_turns,
)
from flopwatch.stats.cost import summed_up
from flopwatch.stats.paired import LOOKS, needs_excess

_LEAST_PATIENCE = 10.0  # seconds; a first call may have to compile
_MISHAPS = 3
_CALLS_SHARE = 1 / 24  # of a case's part of the budget, for the calls of one pair
_PRECISION = 0.75  # of the threshold; a pair has taken turns enough once its error is that small
_WORTH_A_START = 2  # repeated setups may take this many times as long as the processes' start


class Pairs:
    def __init__(
        self,
        sides: Sequence[Side],
        cases: Sequence[Case],
        is_done: Callable[[Tally], bool],
        budget: float,
        threshold: float,
        unshared: Sequence[Path] = (),
    ) -> None:
        self.tallies = [Tally(case, alone=case.needs_own_process) for case in cases]
        self.out_of_time = False
        self._sides = sides
        self._unshared = unshared
        self._is_done = is_done
        self._budget = budget
        self._effort = Effort(_PRECISION * threshold, _CALLS_SHARE * budget / max(1, len(cases)))
        self._schedule = Schedule(self.tallies, budget, threshold)
        self._clock = Clock(time.monotonic() + budget, max(_LEAST_PATIENCE, budget / 4))
        self._trying = 0.0
        self._progress = Progress("Comparing", len(cases))

    def run(self) -> None:
        start = time.monotonic()
        with self._progress:
            try:
                while due := self._schedule.next(time.monotonic() - start):
                    self._run_pair(due)
            except OutOfTime:
                self.out_of_time = True

    def _run_pair(self, due: list[Tally]) -> None:
        self._trying = 0.0
        shared: dict[str | None, list[Tally]] = defaultdict(list)
        for tally in due:
            if not tally.alone:
                shared[tally.case.device].append(tally)
        if shared:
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
            share = (time.monotonic() - start) / sum(map(len, groups))
            for group, team in zip(groups, teams, strict=True):
                for tally in group:
                    if not self._must_wait(tally):
                        self._take(tally, team[0], team[1], share)
                for player in team.values():
                    player.close()

    def _take(self, tally: Tally, base: Player, head: Player, startup: float) -> None:
        """`startup` is the case's share of the seconds that the processes took to start."""
        start = time.monotonic()
        if start > self._clock.deadline:
            raise OutOfTime
        done = sum(each.done for each in self.tallies)
        self._progress.update(done, f"{len(self.tallies) - done} undecided")
        note, tally.note = tally.note, "time ran out while it was running"
        thorough = needs_excess(tally.pairs)
        effort = self._effort if thorough else replace(self._effort, calls=1)
        turns = self._turns(tally, base, head, effort, start + _WORTH_A_START * startup)
        tally.note = note
        took = startup + time.monotonic() - start
        self._trying += 0 if tally.seconds else took
        tally.seconds += took
        if not self._counts(tally, base, head, turns):
            return
        tally.number = max(tally.number, turns.number)  # only now, as it shortens the check
        pair = summed_up(turns.base, turns.head)
        if tally.case.timed and min(pair.usual) <= 0:
            tally.note, tally.done = "its timer read zero; give it a longer sample_time", True
        else:
            tally.pairs.append(pair if thorough else pair._replace(excess=None))
            tally.mishaps = 0
            tally.done = self._is_done(tally)

    def _turns(
        self, tally: Tally, base: Player, head: Player, effort: Effort, until: float
    ) -> Turns:
        """A device case that is slow to decide is set up again and again, up to `until`.

        Where a setup's arrays land can move the time by a tenth, and another setup costs far less
        than other processes. A plain case is set up for each batch anyway.
        """
        # The first pair may have found its batch while a driver was still compiling.
        known = 0 if tally.case.device and len(tally.pairs) == 1 else tally.number
        take = take_apart if tally.apart else take_turns
        turns = take(tally.case, base, head, known, effort)
        stubborn = tally.case.device and tally.case.timed and len(tally.pairs) >= LOOKS[0]
        while stubborn and time.monotonic() < until and base.ran and head.ran:
            more = take(tally.case, base, head, turns.number, effort)
            turns.base += more.base
            turns.head += more.head
        return turns

    def _counts(self, tally: Tally, base: Player, head: Player, turns: Turns) -> bool:
        """Say whether both sides ran. If not, settle what becomes of the case."""
        assert base.outcome and head.outcome
        statuses = base.outcome.status, head.outcome.status
        patience = self._clock.patience
        impatient = patience < tally.case.timeout and max(base.longest, head.longest) >= patience
        if impatient and not (base.ran and base.longest < patience / 3):
            tally.note = "one call takes too much of the budget"
            tally.done = tally.too_long = True
            return False
        earlier, tally.outcomes = tally.outcomes, (base.outcome, head.outcome)
        if base.ran and head.ran:
            return True
        if turns.crowded and tally.case.device and not (tally.apart or impatient):
            tally.apart, tally.outcomes = True, earlier
            if base.ran and not head.crowded:
                tally.note = f"failed once on the head, beside the base: {head.outcome.reason}"
        elif "failed" in statuses and not (tally.case.device or tally.alone or impatient):
            tally.alone = True  # as it would be in asv; what ran before it may be to blame
            if base.ran:
                tally.note = f"failed once on the head, in a shared process: {head.outcome.reason}"
        elif self._is_mishap(tally, base, head):
            tally.mishaps += 1
            tally.outcomes = earlier  # if time runs out first, nothing is known
        else:
            tally.done = True
            if tally.pairs and head.lacks_device and base.lacks_device:
                tally.outcomes, tally.note = earlier, head.outcome.reason
        return False

    def _is_mishap(self, tally: Tally, base: Player, head: Player) -> bool:
        """Say whether to try again, where one more try may yet give a ratio."""
        if head.lacks_device or base.lacks_device:
            opens = tally.pairs or base.ran or head.ran
            return bool(opens) and tally.mishaps < _MISHAPS
        assert base.outcome
        tries = (
            _MISHAPS if tally.pairs else int(base.outcome.status == "failed" and not tally.alone)
        )
        return head.ran and tally.mishaps < tries
