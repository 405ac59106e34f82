"""One case of a DeviceBenchmark, in a worker."""

import math
import statistics
import time
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

from flopwatch.benchmark.device_benchmark import DeviceBenchmark
from flopwatch.benchmark.result_check import Verified
from flopwatch.core.case import Case
from flopwatch.core.errors import WrongResult
from flopwatch.core.records import CaseResult
from flopwatch.core.units import seconds
from flopwatch.devices.base import Device
from flopwatch.worker.cold import cache_clearer
from flopwatch.worker.limits import admit
from flopwatch.worker.plan import Plan
from flopwatch.worker.trial import Pace, tracked_value

_GPU_WARMUP = 0.01  # seconds; an idle GPU has lowered its clocks
_CLOCKED_ONCE = 0.02  # seconds; the device's clock takes a further call, and is steady for these
_COLD_PACE = Pace(number=1, min_repeat=1, max_repeat=9, max_time=0.2)


@dataclass(frozen=True)
class Subject:
    """A benchmark method, as asv found it. Its hooks and the method all take `args`."""

    benchmark: DeviceBenchmark
    method: Callable[..., Any]
    name: str
    params: Sequence[Any]
    args: Sequence[Any]
    setups: Sequence[Callable[..., object]]
    teardowns: Sequence[Callable[..., object]]
    pace: Pace


class DeviceTrial:
    def __init__(self, case: Case, subject: Subject, device: Device[Any], plan: Plan) -> None:
        self.timed = case.timed
        self.verified: object = None
        self.pace = _COLD_PACE if plan.cold and case.timed else subject.pace
        if device.info.gpu:
            self.pace = replace(self.pace, warmup_time=max(self.pace.warmup_time, _GPU_WARMUP))
        self._name = case.name
        self._subject = subject
        self._device = device
        self._plan = plan
        self._attributes = dict(vars(subject.benchmark))
        self._needs_teardown = False
        self._clear: Callable[[], object] = lambda: None
        self._cpu: list[float] = []
        self._call = partial(subject.method, *subject.args)
        self._called = False
        self._fastest = math.inf
        # The method and its arguments are locals of timeit's loop, with no wrapper between.
        names = "".join(f"arg{i}, " for i in range(len(subject.args)))
        self._timer = timeit.Timer(
            f"call({names})",
            f"call, {names} = bound",
            timer=self._when_idle,
            globals={"bound": (subject.method, *subject.args)},
        )

    def _when_idle(self) -> float:
        self._device.wait()
        return time.perf_counter()

    def set_up(self) -> None:
        subject, benchmark = self._subject, self._subject.benchmark
        operation = subject.name.removeprefix("time_")
        if not self.timed:
            operation = next(iter(benchmark._operations()), operation)
        benchmark._attach(self._device, subject.params, operation)
        self._work = benchmark.work()
        info, plan = self._device.info, self._plan
        admit(info, benchmark.dtype.name, self._work, unlimited=plan.unlimited, sides=plan.sides)
        for setup in subject.setups:
            setup(*subject.args)
        self._needs_teardown = True
        if self._plan.cold:
            self._clear = cache_clearer(self._device)

    def batch(self, number: int) -> float:
        if not self.timed:
            value = float(tracked_value(self._call()))
            if not math.isfinite(value):
                raise WrongResult(f"the tracked value is {value}")
            return value
        if not self._called:
            return self._first_batch(number)
        self._clear()
        self._device.wait()
        start = time.process_time()
        took = self._timer.timeit(number)
        self._cpu.append((time.process_time() - start) / number)
        self._fastest = min(self._fastest, took / number)
        return took / number

    def _first_batch(self, number: int) -> float:
        """It never counts, so the check can look at what a call returns and changes."""
        self._called = True
        check = self._subject.benchmark._result_check
        check.verified = cast(Verified | None, self.verified)
        check.seal()
        start = self._when_idle()
        check.first_call(self._call)
        self._timer.timeit(number - 1)
        return (self._when_idle() - start) / number

    def arm(self) -> None:
        # After the warm-up, so that the check sees the work of the timed calls.
        self._subject.benchmark._result_check.poison()
        self._cpu.clear()

    def conclude(self, number: int, *, thorough: bool) -> CaseResult:
        if not self.timed:
            return CaseResult(self._name, "ok")
        clocks = self._device.clocks()
        benchmark = self._subject.benchmark
        accuracy, output = benchmark._verify(self._call, self._fastest)
        first, self.verified = self.verified is None, benchmark._result_check.verified
        clocked = thorough and (first or self._fastest < _CLOCKED_ONCE)
        return CaseResult(
            self._name,
            "ok",
            number=number,
            facts=benchmark.facts(output) if thorough and first else {},
            device_seconds=self._device_seconds(number) if clocked else None,
            cpu_seconds=statistics.median(self._cpu) if self._cpu else None,
            error=accuracy.error,
            tolerance=accuracy.tolerance,
            work=self._work,
            clocks=clocks,
        )

    def _device_seconds(self, number: int) -> float | None:
        """Time a further batch on the device's clock, which the wall clock must enclose."""
        if number > 1:
            self._call()  # the check has emptied the cache
        start = self._when_idle()
        self._clear()  # with no wait after it, so that the launch's latency is off the clock
        read = self._device.clock(self._call, number)
        wall = self._when_idle() - start
        inside = read() if read else None
        if inside is None:
            return None
        if inside > 1.02 * wall + 5e-6:  # the two clocks tick and drift differently
            raise WrongResult(
                f"the timing did not wait: the device worked for {seconds(inside)} "
                f"in {seconds(wall)} of wall time"
            )
        return inside / number

    def tear_down(self) -> None:
        subject = self._subject
        try:
            self._device.wait()
            for teardown in subject.teardowns if self._needs_teardown else ():
                teardown(*subject.args)
        finally:
            subject.benchmark.__dict__ = self._attributes
            self._clear = lambda: None
            self._device.release()
