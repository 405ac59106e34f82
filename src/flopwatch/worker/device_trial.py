"""One timed case of a DeviceBenchmark, in a worker."""

import math
import statistics
import time
import timeit
from collections.abc import Callable
from dataclasses import replace
from typing import cast

from flopwatch.benchmark.device_benchmark import DeviceBenchmark
from flopwatch.benchmark.reference import Verified
from flopwatch.core.case import Case
from flopwatch.core.errors import Skip, WrongResult
from flopwatch.core.records import CaseResult
from flopwatch.core.units import seconds
from flopwatch.worker import compilers
from flopwatch.worker.cold import cache_clearer
from flopwatch.worker.limits import admit
from flopwatch.worker.plan import Plan
from flopwatch.worker.subject import Subject
from flopwatch.worker.trial import Pace

_GPU_WARMUP = 0.01  # seconds; an idle GPU has lowered its clocks
_CLOCKED_ONCE = 0.02  # seconds; the device's clock takes a further call, and is steady for these
_COLD_PACE = Pace(number=1, min_repeat=1, max_repeat=9, max_time=0.2)
_SETTLING_CALLS = 4  # torch compiles again once it has seen that an argument varies


def _for_returned(pace: Pace) -> Pace:
    """A library's call takes milliseconds to settle, and its threads doze off between batches."""
    usual = pace.sample_time == DeviceBenchmark.sample_time
    sample_time = 0.005 if usual else pace.sample_time
    warmup = max(pace.warmup_time, 0.02)
    return replace(pace, sample_time=sample_time, warmup_time=warmup, threaded_warmup=0.12)


class DeviceTrial:
    """For the metric `device_time`, a batch is timed on the device's own clock."""

    timed = True

    def __init__(self, case: Case, subject: Subject, pace: Pace, plan: Plan) -> None:
        self.verified: object = None
        self._cold = plan.cold or case.cold
        self.pace = _COLD_PACE if self._cold else pace
        if subject.device.info.gpu:
            self.pace = replace(self.pace, warmup_time=max(self.pace.warmup_time, _GPU_WARMUP))
        self._case, self._subject, self._plan = case, subject, plan
        self._device = subject.device
        self._clear: Callable[[], object] = lambda: None
        self._cpu: list[float] = []
        self._timer: timeit.Timer | None = None
        self._fastest = math.inf

    def _when_idle(self) -> float:
        self._device.wait()
        return time.perf_counter()

    def set_up(self) -> None:
        subject, plan = self._subject, self._plan
        self._work = subject.attach()
        dtype = subject.benchmark.dtype.name
        admit(self._device.info, dtype, self._work, unlimited=plan.unlimited, sides=plan.sides)
        self._operation = subject.set_up()
        if not self._operation.operands.outputs:
            self.pace = _for_returned(self.pace)
        if self._operation.reset and not self.pace.number:
            self.pace = replace(self.pace, number=1)  # a second call would sort what is sorted
        if self._cold:
            self._clear = cache_clearer(self._device)

    def batch(self, number: int) -> float:
        if not self._timer:
            with self._subject.naming_mistakes(self._subject.method):
                return self._first_batch(number)
        if self._case.metric:
            took = self._on_device_clock(number)
        else:
            self.renew()
            start = time.process_time()
            took = self._timer.timeit(number) / number
            self._cpu.append((time.process_time() - start) / number)
        if compilers.count() != self._compiled:
            raise WrongResult(
                "it recompiled during the timed calls, so their time would be the compiler's; "
                "give each call the same shapes, types and constants"
            )
        self._fastest = min(self._fastest, took)
        return took

    def _first_batch(self, number: int) -> float:
        """It never counts, so the check can look at what a call returns and changes."""
        subject, operation = self._subject, self._operation
        verified = cast(Verified | None, self.verified)
        self._check = subject.benchmark._check(
            operation, verified, subject.twin, has_baseline=bool(subject.baseline)
        )
        compilers.keep_compiled_code()
        operation.prepare()
        start = time.perf_counter()
        self._check.note_first_call(operation.first_call())
        # The method and its arguments are locals of timeit's loop, with no wrapper between.
        names = "".join(f"arg{i}, " for i in range(len(subject.args)))
        self._timer = timeit.Timer(
            f"wait(call({names}))" if operation.wait else f"call({names})",
            f"wait, call, {names} = bound",
            timer=self._when_idle,
            globals={"bound": (operation.wait, subject.method, *subject.args)},
        )
        self._compiled = compilers.count()
        for _ in range(_SETTLING_CALLS if compilers.in_use() else 0):
            operation.prepare()
            operation.call()
            before, self._compiled = self._compiled, compilers.count()
            if before == self._compiled:
                break
        self._timer.timeit(number - 1)
        return (self._when_idle() - start) / number

    @property
    def has_state(self) -> bool:
        return bool(self._operation.reset) or self._cold

    def renew(self) -> None:
        self._operation.prepare()
        if self._cold:
            self._clear()
            self._device.wait()

    def call(self) -> None:
        self._operation.call()
        self._device.wait()

    def arm(self) -> None:
        # After the warm-up, so that the check sees the work of the timed calls.
        self._check.arm()
        self._cpu.clear()

    def conclude(self, number: int, *, thorough: bool) -> CaseResult:
        clocks = self._device.clocks()
        first = self.verified is None
        clocked = thorough and self._device.has_clock and (first or self._fastest < _CLOCKED_ONCE)
        # Before the check, since the baseline's setup may switch a library to its own ways.
        inside = self._device_seconds(number) if clocked and not self._case.metric else None
        with self._subject.naming_mistakes(self._subject.method):
            accuracy, output = self._check.verify(self._fastest)
        self.verified = self._check.verified
        if self._case.metric:
            return CaseResult(self._case.name, "ok", clocks=clocks)
        described = thorough and first and output is not None
        return CaseResult(
            self._case.name,
            "ok",
            number=number,
            facts=self._subject.benchmark.facts(output) if described else {},  # type: ignore[arg-type]
            device_seconds=inside,
            cpu_seconds=statistics.median(self._cpu) if self._cpu else None,
            error=accuracy.error if accuracy else None,
            tolerance=accuracy.tolerance if accuracy else None,
            work=self._work,
            clocks=clocks,
        )

    def _on_device_clock(self, number: int) -> float:
        if (took := self._device_seconds(number)) is not None:
            return took
        name = self._device.info.name
        if self._device.has_clock:
            hint = "; return each kernel's event" * (self._device.library == "opencl")
            raise Skip(f"the clock of {name} gave no reading{hint}")
        raise Skip(f"{name} has no clock of its own")

    def _device_seconds(self, number: int) -> float | None:
        """Time a batch on the device's clock, which the wall clock must enclose."""
        self._operation.prepare()
        start = time.perf_counter()
        self._clear()  # with no wait after it, so that the launch's latency is off the clock
        read = self._device.clock(self._operation.call, number)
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
        try:
            self._subject.tear_down()
        finally:
            for holder in ("_operation", "_check", "_clear"):
                vars(self).pop(holder, None)
            self._device.release()
