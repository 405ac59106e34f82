"""The worker process: it answers the host's requests, one at a time."""

import contextlib
import gc
import os
import sys
import time
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, Protocol, cast

from flopwatch.core.case import Case
from flopwatch.core.errors import Crowded, Mistake, Skip, WrongResult
from flopwatch.core.records import CaseResult, Ceilings, DeviceInfo
from flopwatch.stats.cost import CALLS, Batch
from flopwatch.stats.profiles import Slice
from flopwatch.worker import compilers
from flopwatch.worker.allocator import warm_allocator
from flopwatch.worker.launches import follow_launches
from flopwatch.worker.plan import Plan
from flopwatch.worker.profiling import Manner, Profiling, cprofile_of
from flopwatch.worker.tracebacks import place_of, printed
from flopwatch.worker.tracer import Scope, Trace, Tracer
from flopwatch.worker.trial import TimedTrial, Trial, take_batch, take_sample, warm_up

_TRACED_SECONDS = 0.02


class Suite(Protocol):
    root: str

    def preload(self, benchmarks: Iterable[str]) -> None:
        """Import the benchmarks' modules, as far as that works."""

    def load(self, case: Case, plan: Plan, device: Any) -> Trial:
        """Make the trial of a case, given the open device if there is one."""


class Server:
    """Its public methods are the requests. NumPy is imported only when a device is opened."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._device: Any = None
        self._trial: Trial | None = None
        self._number = 1
        self._tracer: Tracer | None = None
        self._imported: set[str] = set()
        self.case: Case | None = None

    def open(self, name: str) -> DeviceInfo:
        from flopwatch.devices import open_device

        self._device = open_device(name)
        return replace(self._device.info, name=name)  # type: ignore[no-any-return]

    def preload(self, benchmarks: Iterable[str]) -> None:
        self._suite.preload(benchmarks)

    def ceilings(self, dtypes: Collection[str]) -> Ceilings:
        from flopwatch.worker.ceilings import measure_ceilings

        return measure_ceilings(self._device, dtypes)

    def begin(
        self, case: Case, plan: Plan, number: int, verified: object = None, sample: bool = False
    ) -> tuple[int, list[Batch]]:
        """Set a case up and warm it. Returns the calls per batch, which `number` may dictate.

        The batches of a `sample` follow at once, before the other side can disturb the caches.
        """
        if case.timed:
            warm_allocator()
        self._trial = self._load(case, plan)
        if not gc.isenabled():  # the imports are over, and what they made will stay
            gc.freeze()
            gc.enable()
        self._trial.verified = verified
        self._trial.set_up()
        self._number, taken = warm_up(self._trial, number)
        return self._number, take_sample(self._trial, self._number, taken) if sample else []

    def _load(self, case: Case, plan: Plan) -> Trial:
        self.case = case
        trial = self._suite.load(case, plan, self._device)
        if case.device:
            compilers.keep_compiled_code()
        return trial

    def sample(self, number: int, count: int, rewarm: bool) -> list[Batch]:
        """With `rewarm`, an untimed batch first brings back what the other side has displaced."""
        assert self._trial
        if rewarm:
            self._trial.batch(number)
        return [take_batch(self._trial, number) for _ in range(count)]

    def end(self, thorough: bool) -> tuple[CaseResult, object]:
        assert self._trial
        answer = self._trial.conclude(self._number, thorough=thorough), self._trial.verified
        self.abandon()
        return answer

    def abandon(self) -> None:
        trial, self._trial = self._trial, None
        if trial:
            trial.tear_down()
            compilers.forget_shapes()
            if trial.timed:
                warm_allocator()

    def profile(self, case: Case, plan: Plan) -> bytes:
        """Return cProfile's record of a case."""
        self.begin(case, plan, 0)
        trial = self._trial
        assert trial
        if case.timed:
            start = time.perf_counter()
            seconds = trial.batch(self._number)
            cast(TimedTrial, trial).renew()
            seconds = seconds if seconds > 0 else time.perf_counter() - start
            record = Profiling(cast(TimedTrial, trial), (), seconds).cprofile()
        else:
            record = cprofile_of(lambda watch: watch(partial(trial.batch, 1)))
        self.abandon()
        return record

    def begin_profile(
        self, case: Case, plan: Plan, ours: tuple[str, ...], seconds: float
    ) -> Manner:
        """Set a timed case up, with launches that wait. The process is then unfit for timing."""
        warm_allocator()
        self._trial = trial = cast(TimedTrial, self._load(case, plan))
        gc.enable()
        follow_launches()
        trial.set_up()
        if case.device:
            trial.batch(1)  # it compiles, and learns what a call must wait for
            trial.renew()
        self._profiling = Profiling(trial, ours, seconds)
        return self._profiling.manner()

    def sampled(self, manner: Manner, seconds: float) -> Slice:
        return self._profiling.sampled(manner, seconds)

    def operators(self, manner: Manner) -> Slice | None:
        return self._profiling.operators(manner)

    def trace_import(self, benchmark: str, scope: Scope) -> None:
        self._tracer = self._tracer or Tracer(scope)
        if (owner := benchmark.rpartition(".")[0]) not in self._imported:
            self._imported.add(owner)
            self._tracer.keep(partial(self._suite.preload, [benchmark]))

    def trace(self, case: Case, plan: Plan, scope: Scope) -> Trace:
        """Trace the imports, a setup, and as many calls as may meet a rare path."""
        self._tracer = tracer = self._tracer or Tracer(scope)
        gc.enable()

        def run() -> None:
            self._trial = trial = self._load(case, plan)
            trial.set_up()
            deadline = time.perf_counter() + _TRACED_SECONDS
            with tracer.timed():
                trial.batch(1)
            for _ in range(CALLS - 1 if case.timed else 0):
                if time.perf_counter() > deadline:
                    break
                trial.batch(1)
            self.abandon()

        if case.device:  # its error may stick to the process
            return tracer.trace(run, case.name)

        fails = ""

        def run_until_failure() -> None:
            """A new process would take seconds, and what fails before a change fails after it."""
            nonlocal fails
            try:
                run()
            except Skip:
                raise
            except Exception as error:
                fails = type(error).__name__
                with contextlib.suppress(Exception):
                    self.abandon()

        return replace(tracer.trace(run_until_failure, case.name), fails=fails)


def serve(connection: Connection, suite: Suite) -> None:
    server = Server(suite)

    def report(seconds: float) -> None:
        connection.send(("compiling", seconds))

    while True:
        try:
            request, args = connection.recv()
        except EOFError:
            os._exit(0)  # a driver's clean-up can hang, and nobody is waiting
        try:
            try:
                # Every compiler of arrays needs NumPy. Other suites are spared the thread.
                may_compile = request not in ("sample", "sampled") and "numpy" in sys.modules
                with compilers.watched(report) if may_compile else contextlib.nullcontext():
                    reply = "ok", getattr(server, request)(*args)
            except Skip as skip:
                server.abandon()
                reply = "crowded" if isinstance(skip, Crowded) else "skipped", str(skip)
        except WrongResult as error:
            reply = "failed", str(error)
        except Mistake as error:
            owner = server.case.owner if server.case else ""
            reply = "failed", f"{owner.rpartition('.')[2]}: {error}{place_of(error, suite.root)}"
        except Exception as error:
            sys.stderr.write(printed(error))
            place = place_of(error, suite.root) if server.case and server.case.device else ""
            reply = "failed", f"{type(error).__name__}: {error}{place}"
        sys.stdout.flush()
        connection.send(reply)
