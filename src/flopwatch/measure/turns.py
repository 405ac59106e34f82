"""One case in one pair of processes: the two sides take samples by turns."""

import contextlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from flopwatch.cases import Case
from flopwatch.errors import Skip
from flopwatch.measure.plan import Plan
from flopwatch.measure.process import Launch
from flopwatch.measure.worker import OPEN_TIMEOUT, Failure, Worker
from flopwatch.records import CaseResult

# Processes differ more than samples do, so the time is better spent on another pair.
# After each turn, the seconds so far beyond which there is no next one.
_TURN_LIMITS = (0.1, 0.1, 0.06, 0.012, 0.012, 0.0)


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
        self.longest = 0.0
        """The seconds of its longest request for this case."""
        self._side = side
        self._device = cases[0].device
        self._clock = clock
        self._missing: str | None = None
        # Both sides get the same seed, so that the order of sets cancels out.
        self._launch = replace(side.launch, env={"PYTHONHASHSEED": str(seed), **side.launch.env})
        self._start(sorted({case.benchmark for case in cases}))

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

    def begin(self, case: Case, number: int) -> int | None:
        """Return the calls per batch, or None if the case does not run on this side."""
        self._case, self.longest = case, 0.0
        self.outcome = self._side.absent.get(case.name)
        if not (self.outcome or self._missing or self._worker.alive):
            self._start([])
            self.await_start()
        if self._missing:
            self.outcome = CaseResult(case.name, "skipped", self._missing)
        found: int | None = self.ask("begin", case, self._side.plan, number)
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


def take_turns(case: Case, players: Sequence[Player], number: int) -> tuple[int, list[float]]:
    """Return the calls per batch, and each player's fastest batch if it has not dropped out.

    Both sides make the same number of calls, since waking up is part of every batch. Interrupts
    and the scheduler only ever add time, and touch a third of all batches, hence the fastest.
    """
    numbers = [player.begin(case, number) for player in players]
    number = min(filter(None, numbers), default=1)
    samples: list[list[Any]] = [[] for _ in players]
    turns = list(zip(players, samples, strict=True))
    start = time.monotonic()
    for limit in _TURN_LIMITS if case.timed else [0.0]:
        for player, taken in turns:
            taken.append(player.ask("sample", number))
        if time.monotonic() - start >= limit or any(player.outcome for player in players):
            break
    for player in players:
        player.end()
    return number, [min(taken) for taken in samples if None not in taken]
