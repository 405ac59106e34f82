"""One case in one process: its warm-up, and its batches."""

import math
import statistics
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from flopwatch.core.records import CaseResult
from flopwatch.stats.cost import CALLS, Batch
from flopwatch.worker.addresses import lower_on_stack
from flopwatch.worker.delay import with_delay

_LONG = 0.1  # seconds


@dataclass(frozen=True)
class Pace:
    """asv's timing attributes. A `number` of 0 means as many calls as fill `sample_time`.

    Beyond `max_repeat` batches, a sample goes on until it has `calls`.
    """

    number: int = 1
    sample_time: float = 0.0
    warmup_time: float = 0.0
    min_repeat: int = 1
    max_repeat: int = 1
    max_time: float = math.inf
    calls: int = 0
    warms_up: bool = True
    threaded_warmup: float = 0.0
    """Further seconds of warm-up, for a call that runs on several threads."""

    def repeating(self, repeat: Any, usual: tuple[int, int, float]) -> "Pace":
        """Take in asv's `repeat`, for which 0 means the `usual` least, most and seconds."""
        if repeat and isinstance(repeat, int | float):
            repeat = repeat, repeat, 0.0
        least, most, longest = repeat or usual
        calls = 0 if repeat else CALLS
        return replace(self, min_repeat=least, max_repeat=most, max_time=longest, calls=calls)


class Trial(Protocol):
    """One case in one process, from its setup to its teardown."""

    pace: Pace
    timed: bool

    verified: object
    """What tells a right output, once the case has passed its whole check. Before, it is None."""

    def set_up(self) -> None: ...

    def batch(self, number: int) -> float:
        """Make `number` calls, and return the seconds per call, or the tracked value."""

    def arm(self) -> None:
        """Get ready for the batches that count."""

    def conclude(self, number: int, *, thorough: bool) -> CaseResult:
        """Check what the batches did, and return all but their value.

        Only a `thorough` conclusion reads the device's clock and derives the facts.
        """

    def tear_down(self) -> None: ...


class TimedTrial(Trial, Protocol):
    """A profiler takes its calls one by one."""

    @property
    def has_state(self) -> bool:
        """Whether anything is done before each timed call."""

    def renew(self) -> None:
        """Do that."""

    def call(self) -> None:
        """Make a call, and wait for its work."""


def tracked_value(returned: Any) -> Any:
    """As in asv, a benchmark may return samples that it has taken itself."""
    if isinstance(returned, dict) and returned.keys() >= {"samples", "number"}:
        return statistics.median(returned["samples"] or [math.nan])
    return returned


def warm_up(trial: Trial, number: int) -> tuple[int, list[Batch]]:
    """Run the case until it is warm. Return the calls per batch, unless `number` gives it.

    A call that is long enough for a sample by itself is not wasted, but returned too.
    """
    pace = trial.pace
    if not (trial.timed and pace.warms_up):
        return max(1, pace.number), []
    number = number or pace.number
    # The first call compiles kernels and touches pages, so it says nothing of the others.
    first = _elapsed(trial, number or 1)
    deadline = time.perf_counter() + pace.warmup_time
    long = max(_LONG, pace.sample_time, pace.warmup_time)
    if not number and first > long:
        trial.arm()
        start, batch = time.perf_counter(), take_batch(trial, 1)
        if time.perf_counter() - start > long:
            return 1, [batch]
    given, number = number, number or _calibrate(trial)
    _run_until(deadline, trial, number)
    if pace.threaded_warmup and _is_threaded(trial, number):
        _run_until(time.perf_counter() + pace.threaded_warmup, trial, number)
    if pace.warmup_time and not given and _elapsed(trial, number) < pace.sample_time / 2:
        number = _calibrate(trial)  # the first calls were slow
    trial.arm()
    return number, []


def _run_until(deadline: float, trial: Trial, number: int) -> None:
    while time.perf_counter() < deadline:
        trial.batch(number)


def _is_threaded(trial: Trial, number: int) -> bool:
    """Another thread's CPU time is brought up to date only at a tick, so wait for a few."""
    start, others = time.perf_counter(), time.process_time() - time.thread_time()
    _run_until(start + 0.01, trial, number)
    return time.process_time() - time.thread_time() - others > (time.perf_counter() - start) / 4


def _calibrate(trial: Trial) -> int:
    goal = trial.pace.sample_time
    number = 1
    while True:
        # The faster of two, since one interruption would shorten every batch of the run.
        took = _elapsed(trial, number)
        if goal / 4 <= took < 20 * goal:
            took = min(took, _elapsed(trial, number))
        if took >= goal / 4:
            return max(1, round(number * goal / took))
        number *= 4 if took > goal / 50 else 16


def _elapsed(trial: Trial, number: int) -> float:
    start = time.perf_counter()
    trial.batch(number)
    return time.perf_counter() - start


def take_batch(trial: Trial, number: int) -> Batch:
    return with_delay(partial(lower_on_stack, partial(trial.batch, number)))


def take_sample(trial: Trial, number: int, taken: list[Batch]) -> list[Batch]:
    """Take as many batches as the pace asks for, beside those that are `taken`."""
    pace = trial.pace
    deadline = time.perf_counter() + pace.max_time - _LONG * len(taken)
    most = max(pace.max_repeat, math.ceil(pace.calls / number))
    batches = taken or [take_batch(trial, number)]
    while len(batches) < most and (
        len(batches) < pace.min_repeat or time.perf_counter() < deadline
    ):
        batches.append(take_batch(trial, number))
    return batches
