"""The sampling loop."""

import math
import statistics
import time
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from flopwatch.core.records import CaseResult


@dataclass(frozen=True)
class Pace:
    """asv's timing attributes. A `number` of 0 means as many calls as fill `sample_time`."""

    number: int = 1
    sample_time: float = 0.0
    warmup_time: float = 0.0
    min_repeat: int = 1
    max_repeat: int = 1
    max_time: float = math.inf


class Trial(Protocol):
    """One case in one process, from its setup to its teardown."""

    pace: Pace
    timed: bool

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


@runtime_checkable
class Probed(Protocol):
    """A trial whose check has costly parts, which need to run only once for a case."""

    def skip_probes(self) -> None: ...


def tracked_value(returned: Any) -> Any:
    """As in asv, a benchmark may return samples that it has taken itself."""
    if isinstance(returned, dict) and returned.keys() >= {"samples", "number"}:
        return statistics.median(returned["samples"] or [math.nan])
    return returned


def warm_up(trial: Trial, number: int) -> int:
    """Run the case until it is warm, and return the calls per batch, unless `number` gives it.

    A `number` also says that the case has passed its whole check before.
    """
    pace = trial.pace
    if not trial.timed:
        return 1
    if number and isinstance(trial, Probed):
        trial.skip_probes()
    number = number or pace.number
    # The first call compiles kernels and touches pages, so it says nothing of the others.
    trial.batch(number or 1)
    deadline = time.perf_counter() + pace.warmup_time
    if not number:
        number = _calibrate(trial)
    while time.perf_counter() < deadline:
        trial.batch(number)
    trial.arm()
    return number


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


def collect(trial: Trial, number: int) -> list[float]:
    """Take as many batches as the pace asks for."""
    pace = trial.pace
    deadline = time.perf_counter() + pace.max_time
    values = [trial.batch(number)]
    while len(values) < pace.max_repeat and (
        len(values) < pace.min_repeat or time.perf_counter() < deadline
    ):
        values.append(trial.batch(number))
    return values
