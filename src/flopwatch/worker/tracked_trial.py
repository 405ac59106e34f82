"""A case of a DeviceBenchmark whose value is not the time of a batch."""

import math
import time

from flopwatch.benchmark.inputs import Draws
from flopwatch.core.case import Case
from flopwatch.core.errors import Skip, WrongResult
from flopwatch.core.records import CaseResult
from flopwatch.worker.limits import admit
from flopwatch.worker.plan import Plan
from flopwatch.worker.subject import Subject
from flopwatch.worker.trial import Pace, tracked_value

_MEMORY_CALLS = 2  # a library may fill a small cache of its own in any one of them


class TrackedTrial:
    timed = False

    def __init__(self, case: Case, subject: Subject, plan: Plan) -> None:
        self.pace = Pace()
        self.verified: object = None
        self._case, self._subject, self._plan = case, subject, plan

    def set_up(self) -> None:
        subject, plan = self._subject, self._plan
        work, dtype = subject.attach(), subject.benchmark.dtype.name
        admit(subject.device.info, dtype, work, unlimited=plan.unlimited, sides=plan.sides)
        if self._case.needs_own_process:
            subject.benchmark._draws = Draws(0)  # kept copies would add to the process's peak
        self._operation = subject.set_up()

    def batch(self, number: int) -> float:
        subject = self._subject
        with subject.naming_mistakes(subject.method):
            self._operation.prepare()
            if self._case.metric == "memory":
                return self._memory()
            if self._case.metric == "first_call":
                start = time.perf_counter()
                self._operation.first_call()
                return time.perf_counter() - start
            if subject.found.type == "peakmemory":
                from asv_runner.benchmarks.peakmem import get_maxrss

                self._operation.first_call()
                return float(get_maxrss())
            value = float(tracked_value(subject.found.run(*subject.args)))
        if not math.isfinite(value):
            raise WrongResult(f"the tracked value is {value}")
        return value

    def _memory(self) -> int:
        """The first call compiles and fills caches, which no later one pays for."""
        operation, device = self._operation, self._subject.device
        if any(hasattr(type(part), "block_until_ready") for _, part in operation.first_call()):
            raise Skip("flopwatch cannot count the memory of JAX")
        peaks = []
        for _ in range(_MEMORY_CALLS):
            operation.prepare()
            peaks.append(device.peak_memory(operation.call))
        return min(peaks)

    def arm(self) -> None:
        pass

    def conclude(self, number: int, *, thorough: bool) -> CaseResult:
        return CaseResult(self._case.name, "ok")

    def tear_down(self) -> None:
        try:
            self._subject.tear_down()
        finally:
            vars(self).pop("_operation", None)
            self._subject.device.release()
