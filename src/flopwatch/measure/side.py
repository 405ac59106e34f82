"""A side is an installation that can run cases. Its worker takes one case at a time."""

import contextlib
import marshal
import math
import pstats
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any, cast

from flopwatch.core.case import Case
from flopwatch.core.errors import Crowded, Skip
from flopwatch.core.records import CaseResult, DeviceInfo
from flopwatch.measure.connection import OPEN_TIMEOUT, Failure, Timeout, Worker
from flopwatch.measure.process import Launch
from flopwatch.stats.cost import Batch
from flopwatch.worker.isolation import FRESH_CACHES
from flopwatch.worker.plan import Plan
from flopwatch.worker.tracer import Scope

_TRACED_IMPORT = 3 * OPEN_TIMEOUT


@dataclass(frozen=True)
class Side:
    """`absent` has the outcome of each case that is known not to run.

    `verified` has the fingerprint of each output that has passed its check. A side that
    `takes_baselines` runs the baseline of each case that it is given.
    """

    launch: Launch
    plan: Plan = field(default_factory=Plan)
    absent: Mapping[str, CaseResult] = field(default_factory=dict)
    verified: dict[str, object] = field(default_factory=dict)
    takes_baselines: bool = False


@dataclass
class Clock:
    """When the budget ends, and the seconds that one request may take of it.

    It stands still while a case compiles for the first time.
    """

    deadline: float = math.inf
    patience: float = math.inf
    excused: float = 0.0

    def now(self) -> float:
        return time.monotonic() - self.excused


class OutOfTime(Exception):
    """The budget has run out. That is no failure of the case in progress."""


class SideWorker:
    """One side's worker, for one device or for plain cases. It restarts after a failure."""

    def __init__(
        self, side: Side, cases: Sequence[Case], seed: int, clock: Clock, *, preload: bool = True
    ) -> None:
        self.device: DeviceInfo | None = None
        self.outcome: CaseResult | None = None
        self.crowded = self.timed_out = False
        self.longest = 0.0
        """The seconds of its longest request for this case."""
        self._side = side
        self._device_name = cases[0].device
        self._clock = clock
        self._own_number, self._preloads = 0, preload
        # Both sides get the same seed, so that the order of sets cancels out.
        fresh = {FRESH_CACHES: "1"} if preload and cases[0].metric == "first_call" else {}
        variables = {"PYTHONHASHSEED": str(seed), **side.launch.env, **fresh}
        self._launch = replace(side.launch, env=variables)
        self._start(sorted({case.benchmark for case in cases}) if preload else [])

    @property
    def ran(self) -> bool:
        return self.outcome is not None and self.outcome.status == "ok"

    @property
    def failed(self) -> bool:
        return self.outcome is not None and self.outcome.status == "failed"

    @property
    def lacks_device(self) -> bool:
        return self.device is not None and not self.device.available

    def _start(self, benchmarks: Sequence[str]) -> None:
        self._worker = Worker(self._launch)
        if self._device_name:
            self._worker.send("open", self._device_name)
        else:
            self._worker.send("preload", benchmarks)

    def await_start(self) -> None:
        if self._device_name:
            self.device = self._worker.opened(self._device_name)
        else:
            with contextlib.suppress(Failure):  # each case then fails, with its own reason
                self._worker.receive(OPEN_TIMEOUT)

    def _revive(self, benchmarks: Sequence[str]) -> None:
        if not (self.lacks_device or self._worker.alive):
            self._start(benchmarks)
            self.await_start()

    def trace_import(self, case: Case, scope: Scope) -> None:
        """An import may take longer than its cases are allowed. If it fails, they will say why."""
        self._revive([])
        timeout = min(_TRACED_IMPORT, self._clock.deadline - self._clock.now())
        with contextlib.suppress(Failure):
            if not self.lacks_device:
                self._worker.call("trace_import", case.benchmark, scope, timeout=timeout)
        if self._clock.now() > self._clock.deadline:
            raise OutOfTime

    def first_request(self, request: str, case: Case, *args: object, sides: int = 1) -> Any:
        """Start on a case. Return None if it does not run on this side."""
        case = case.baseline_case if self._side.takes_baselines else case
        self._case, self.longest = case, 0.0
        self.crowded = self.timed_out = False
        self.outcome = self._side.absent.get(case.name)
        if not self.outcome:
            self._revive([case.benchmark] * self._preloads)
        if self.device and self.lacks_device:
            self.outcome = CaseResult(case.name, "skipped", self.device.reason)
        return self.ask(request, case, self._side.plan.for_case(case, sides), *args)

    def begin(
        self, case: Case, number: int, *, sample: bool, sides: int = 1
    ) -> tuple[int, list[Batch]]:
        """Return the calls per batch, and with `sample` the batches of one. 0 if it cannot run.

        A baseline may be many times slower than its rival, so it keeps a number of its own.
        """
        own = self._side.takes_baselines
        verified = self._side.verified.get((case.baseline_case if own else case).name)
        found = self.first_request(
            "begin", case, 0 if own else number, verified, sample, sides=sides
        )
        number, batches = found or (0, [])
        self._own_number, shared = (number, 0) if own else (0, number)
        return shared, batches

    def sample(self, number: int, count: int = 1, *, rewarm: bool = False) -> Any:
        return self.ask("sample", self._own_number or number, count, rewarm)

    def ask(self, request: str, *args: object) -> Any:
        """Make a request, unless the case has its outcome. A skip or a failure becomes that."""
        if self.outcome:
            return None
        start, clock = time.monotonic(), self._clock
        left = clock.deadline - clock.now()
        timeout = min(self._side.plan.timeout(self._case), clock.patience, left)
        try:
            try:
                return self._worker.call(request, *args, timeout=timeout)
            finally:
                compiling = self._worker.compiling
                self.longest = max(self.longest, time.monotonic() - start - compiling)
                clock.excused += 0 if self._case.name in self._side.verified else compiling
        except Skip as skip:
            self.outcome = CaseResult(self._case.name, "skipped", str(skip))
            self.crowded = isinstance(skip, Crowded)
        except Failure as failure:
            if clock.now() > clock.deadline:
                raise OutOfTime from None
            self.outcome = CaseResult(self._case.name, "failed", str(failure))
            self.timed_out = isinstance(failure, Timeout)
        return None

    def end(self, *, thorough: bool = False) -> None:
        if answer := self.ask("end", thorough):
            self.outcome, self._side.verified[self._case.name] = answer

    def take_output(self) -> str:
        return self._worker.take_output()

    def close(self) -> None:
        self._worker.close()


def groups_of(cases: Iterable[Case]) -> list[list[Case]]:
    """A process serves one device, or the plain cases. Counting memory may leave it slower."""
    groups: dict[tuple[str | None, bool], list[Case]] = {}
    for case in cases:
        groups.setdefault((case.device, case.metric == "memory"), []).append(case)
    return list(groups.values())


@contextlib.contextmanager
def own_worker(
    side: Side, cases: Sequence[Case], clock: Clock | None = None
) -> Iterator[SideWorker]:
    """Start a worker for something that is not timed."""
    worker = SideWorker(side, cases, 1, clock or Clock(), preload=False)
    with contextlib.closing(worker):
        worker.await_start()
        yield worker


def profile_of(side: Side, cases: Iterable[Case]) -> bytes | None:
    """Return cProfile's record of those cases that run, each in a process of its own."""
    total = pstats.Stats()
    for case in cases:
        with own_worker(side, [case]) as worker:
            if record := worker.first_request("profile", case):
                part = SimpleNamespace(stats=marshal.loads(record), create_stats=lambda: None)
                total.add(pstats.Stats(cast(Any, part)))
    found = vars(total)["stats"]
    return marshal.dumps(found) if found else None
