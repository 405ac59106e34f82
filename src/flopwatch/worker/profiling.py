"""One case in a process that times nothing: its calls under a profiler."""

import cProfile
import marshal
import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from flopwatch.stats.profiles import Slice, Use
from flopwatch.worker import launches
from flopwatch.worker.sampler import Sampler
from flopwatch.worker.trial import TimedTrial

_INTERVAL, _INTERVAL_AFTER_SETUP = 100e-6, 20e-6
_LINE_COST = 1e-6  # seconds; four times what a line event adds
_LONG = 0.2  # seconds; such a call is too dear to be tried without its setup
_LONGEST_FIRST = 1.0  # seconds; beyond it, what a first call adds is small
_CPROFILE_SECONDS = 0.3
_OPERATOR_SECONDS = 0.02

Watch = Callable[[Callable[[], object]], object]


class Manner(NamedTuple):
    """Whether each call needs a setup of its own, and whether line events would slow it little."""

    renews: bool
    lines: bool


class Profiling:
    """`ours` are the paths of the project and the suite, and `seconds` is about one call's time."""

    def __init__(self, trial: TimedTrial, ours: tuple[str, ...], seconds: float) -> None:
        self._trial, self._ours, self._seconds = trial, ours, seconds
        self._used = False

    def manner(self) -> Manner:
        """Make the first calls. A setup may take a thousand times as long as its call."""
        trial = self._trial
        if self._seconds > _LONGEST_FIRST:
            return Manner(renews=trial.has_state, lines=False)
        probe = Sampler(self._ours, 1.0, lines=max(50, self._seconds / _LINE_COST))
        self._calls(probe.watch, 0.0, renews=False)
        renews = trial.has_state and (self._seconds > _LONG or not self._repeats())
        return Manner(renews, lines=probe.lines > 0)

    def _repeats(self) -> bool:
        """Say whether a call costs about as much with no setup before it."""
        times = []
        try:
            for _ in range(3):
                start = time.perf_counter()
                self._trial.call()
                times.append(time.perf_counter() - start)
        except Exception:
            return False
        return self._seconds / 2 < min(times) < self._seconds * 2 + 20e-6

    def _calls(self, watch: Watch, seconds: float, *, renews: bool) -> int:
        """Make one call, and more until the seconds are over. Return how many."""
        trial, count, deadline = self._trial, 0, time.perf_counter() + seconds
        number = 1 if renews else max(1, min(1000, int(seconds / 20 / self._seconds)))

        def batch() -> None:
            for _ in range(number):
                trial.call()

        while not count or time.perf_counter() < deadline:
            if renews and self._used:
                trial.renew()
            self._used = True
            watch(batch)
            count += number
        return count

    def sampled(self, manner: Manner, seconds: float) -> Slice:
        short = manner.renews and self._seconds < 10 * _INTERVAL
        interval = _INTERVAL_AFTER_SETUP if short else _INTERVAL
        sampler = Sampler(self._ours, interval, lines=math.inf if manner.lines else 0)
        launched: list[tuple[str, Use]] = []

        def watch(batch: Callable[[], object]) -> None:
            launches.take_launches()  # a setup's
            sampler.watch(batch)
            launched.extend(launches.take_launches())

        count = self._calls(watch, seconds, renews=manner.renews)
        return replace(sampler.result(count), uses=launches.per_call(launched, count))

    def operators(self, manner: Manner) -> Slice | None:
        """They come last, since torch's profiler may leave a process slower."""
        if not (torch := launches.operator_profiler()):
            return None
        used: list[tuple[str, Use]] = []
        count = self._calls(
            lambda batch: used.extend(launches.operators_of(torch, batch)),
            min(200 * self._seconds, _OPERATOR_SECONDS),
            renews=manner.renews,
        )
        return Slice(uses=launches.per_call(used, count))

    def cprofile(self) -> bytes:
        """Return cProfile's record of calls that add up to a time which its table can show."""
        renews = self.manner().renews
        return cprofile_of(lambda watch: self._calls(watch, _CPROFILE_SECONDS, renews=renews))


def cprofile_of(run: Callable[[Watch], object]) -> bytes:
    profile = cProfile.Profile()
    run(profile.runcall)
    profile.create_stats()
    return marshal.dumps(profile.stats)
