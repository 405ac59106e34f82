"""One case in one pair of processes: the two sides take samples by turns."""

import contextlib
import itertools
import math
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from flopwatch.core.case import Case
from flopwatch.core.errors import Crowded, Skip
from flopwatch.core.records import CaseResult
from flopwatch.measure.connection import OPEN_TIMEOUT, Failure, Worker
from flopwatch.measure.process import Launch
from flopwatch.stats.cost import Batch, are_precise
from flopwatch.worker.plan import Plan

# Processes differ too, so beyond these the time is better spent on another pair.
_TURN_SECONDS = 0.1
_MOST_TURNS = 32


@dataclass(frozen=True)
class Side:
    """One commit, installed. `absent` has the outcome of each case that is known not to run."""

    launch: Launch
    plan: Plan = field(default_factory=Plan)
    absent: Mapping[str, CaseResult] = field(default_factory=dict)


@dataclass(frozen=True)
class Clock:
    """When the budget ends, and the seconds that one request may take of it."""

    deadline: float
    patience: float


class OutOfTime(Exception):
    """The budget has run out. That is no failure of the case in progress."""


class Player:
    """One side's worker, for one device or for plain cases. It restarts after a failure."""

    def __init__(self, side: Side, cases: Sequence[Case], seed: int, clock: Clock) -> None:
        self.outcome: CaseResult | None = None
        self.crowded = False
        self.longest = 0.0
        """The seconds of its longest request for this case."""
        self._side = side
        self._device = cases[0].device
        self._clock = clock
        self._missing: str | None = None
        # Both sides get the same seed, so that the order of sets cancels out.
        self._launch = replace(side.launch, env={"PYTHONHASHSEED": str(seed), **side.launch.env})
        self._start(sorted({case.benchmark for case in cases}))

    @property
    def ran(self) -> bool:
        return self.outcome is not None and self.outcome.status == "ok"

    @property
    def lacks_device(self) -> bool:
        return self._missing is not None

    def _start(self, benchmarks: Sequence[str]) -> None:
        self._worker = Worker(self._launch)
        if self._device:
            self._worker.send("open", self._device)
        else:
            self._worker.send("preload", benchmarks)

    def await_start(self) -> None:
        if self._device:
            self._missing = self._worker.opened(self._device).reason
        else:
            with contextlib.suppress(Failure):  # each case then fails, with its own reason
                self._worker.receive(OPEN_TIMEOUT)

    def begin(self, case: Case, number: int, sides: int = 1) -> int | None:
        """Return the calls per batch, or None if the case does not run on this side."""
        self._case, self.longest, self.crowded = case, 0.0, False
        self.outcome = self._side.absent.get(case.name)
        if not (self.outcome or self._missing or self._worker.alive):
            self._start([])
            self.await_start()
        if self._missing:
            self.outcome = CaseResult(case.name, "skipped", self._missing)
        found: int | None = self.ask("begin", case, replace(self._side.plan, sides=sides), number)
        return found

    def ask(self, request: str, *args: object) -> Any:
        """Make a request, unless the case has its outcome. A skip or a failure becomes that."""
        if self.outcome:
            return None
        start = time.monotonic()
        timeout = min(self._case.timeout, self._clock.patience, self._clock.deadline - start)
        try:
            return self._worker.call(request, *args, timeout=timeout)
        except Skip as skip:
            self.outcome = CaseResult(self._case.name, "skipped", str(skip))
            self.crowded = isinstance(skip, Crowded)
        except Failure as failure:
            if time.monotonic() > self._clock.deadline:
                raise OutOfTime from None
            self.outcome = CaseResult(self._case.name, "failed", str(failure))
        finally:
            self.longest = max(self.longest, time.monotonic() - start)
        return None

    def end(self) -> None:
        self.outcome = self.ask("end", False) or self.outcome

    def close(self) -> None:
        self._worker.close()


@dataclass(frozen=True)
class Effort:
    """How far one pair goes: to what error of the ratio, and the most seconds for its calls."""

    precision: float
    seconds: float
    calls: int = 20
    """For a slow call that comes now and then to be among them."""


@dataclass
class Turns:
    """`number` is the calls per batch. `crowded`: one side may have failed for want of room."""

    number: int
    base: list[Batch] = field(default_factory=list)
    head: list[Batch] = field(default_factory=list)
    crowded: bool = False


def take_turns(case: Case, base: Player, head: Player, number: int, effort: Effort) -> Turns:
    """Take a case from its setup to its teardown.

    Both sides make the same number of calls, since waking up is part of every batch.
    """
    players = random.sample([base, head], 2)
    turns = Turns(
        min(filter(None, [player.begin(case, number, 2) for player in players]), default=1)
    )
    together = not players[0].outcome
    for _ in _turn_numbers(case, turns, effort):
        taken = {player: player.ask("sample", turns.number) for player in players}
        if base.outcome or head.outcome:
            break
        turns.base.append(taken[base])
        turns.head.append(taken[head])
    failed = any(player.outcome and player.outcome.status == "failed" for player in players)
    turns.crowded = (together and failed) or base.crowded or head.crowded
    for player in players:
        player.end()
    return turns


def take_apart(case: Case, base: Player, head: Player, number: int, effort: Effort) -> Turns:
    """As `take_turns`, but one side has torn down before the other sets up."""
    turns = Turns(number)
    for player, batches in random.sample([(base, turns.base), (head, turns.head)], 2):
        found = player.begin(case, number)
        turns.number = turns.number or found or 0
        for _ in _turn_numbers(case, turns, replace(effort, seconds=effort.seconds / 2)):
            if not (batch := player.ask("sample", turns.number)):
                break
            batches.append(batch)
        player.end()
    return turns


def _turn_numbers(case: Case, turns: Turns, effort: Effort) -> Iterator[int]:
    """Go on until the ratio is precise, in whole blocks of calls as far as time allows."""
    start = time.monotonic()
    block = math.ceil(effort.calls / max(1, turns.number))
    for count in itertools.count(1):
        yield count
        spent = time.monotonic() - start
        if not case.timed or spent > max(_TURN_SECONDS, effort.seconds):
            return
        if count % block == 0:
            values = [(a.value, b.value) for a, b in zip(turns.base, turns.head, strict=False)]
            if (
                count >= _MOST_TURNS
                or spent > _TURN_SECONDS
                or are_precise(values, effort.precision)
            ):
                return


def outcome_alone(side: Side, case: Case) -> CaseResult:
    """Run a case once, in a process of its own, to see whether it works."""
    with contextlib.closing(Player(side, [case], 1, Clock(math.inf, math.inf))) as player:
        player.await_start()
        player.ask("sample", player.begin(case, 1))
        player.end()
    assert player.outcome
    return player.outcome
