"""In a worker: one case of a plain asv benchmark, timed by asv_runner's own timers."""

import math
import numbers
import os
import pickle
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from asv_runner.benchmarks._base import _get_first_attr
from asv_runner.benchmarks.mark import SkipNotImplemented

from flopwatch.core.case import Case
from flopwatch.core.errors import Skip
from flopwatch.core.records import CaseResult
from flopwatch.worker import addresses as layout
from flopwatch.worker.trial import Pace, tracked_value

_SAMPLE_TIME = 0.0005
_SLOW_SETUP = 0.05  # seconds
_REPEAT = 1, 10, 0.1


def call_setup(setup: Any, *args: object) -> None:
    """In asv, NotImplementedError from a setup is a skip."""
    try:
        setup(*args)
    except NotImplementedError as error:
        raise Skip(str(error) or "not implemented") from error


class PlainTrial:
    """`cache` is the folder in which the benchmark's setup_cache ran, if it has one."""

    def __init__(self, case: Case, found: Any, cache: str | None, scratch: str) -> None:
        self.timed = case.timed
        self.pace = Pace()
        self.verified: object = None
        self._name = case.name
        self._found = found
        self._ready = self._fresh = False
        os.chdir(cache or tempfile.mkdtemp(dir=scratch))
        if cache:
            with layout.aligned_numpy():
                found.set_cache(pickle.loads(Path("cache.pickle").read_bytes()))
        found.redo_setup = self._redo_setup

    def set_up(self) -> None:
        """The first batch uses this setup. A tracked value has no warm-up, and needs none yet."""
        if self.timed:
            found = self._found
            start = time.perf_counter()
            self._run_setups()
            is_slow = time.perf_counter() - start > _SLOW_SETUP
            found._load_vars()  # a setup may have set `number`
            sample_time = _get_first_attr(found._attr_sources, "sample_time", _SAMPLE_TIME)
            once = (found.number, found.repeat, found.warmup_time) == (1, 1, 0)
            pace = Pace(found.number, sample_time, max(0.0, found.warmup_time), warms_up=not once)
            self.pace = pace.repeating(found.repeat, _REPEAT)
            each_call = found._setups and found._setup_isolates_timed_calls
            if each_call and is_slow and not found.number:
                self.pace = replace(self.pace, number=1)  # finding that out would take another
            make = found._get_interleaved_timer if each_call else found._get_timer
            self._timer = make(*found._build_params())
            self._fresh = True
            # A `timeraw_` method only returns its code, which the timer runs.
            in_process = found._setup_isolates_timed_calls
            method = partial(found.func, *found._build_params())
            self.call: Any = method if in_process else partial(self._timer.timeit, 1)

    @property
    def has_state(self) -> bool:
        return bool(self._found._setups)

    def renew(self) -> None:
        self.tear_down()
        self._run_setups()

    def _run_setups(self) -> None:
        with layout.aligned_numpy():
            for setup in self._found._setups:
                call_setup(setup, *self._found._build_params())
        self._ready = True
        layout.shift_heap()  # what the call allocates would otherwise follow its inputs

    def _redo_setup(self) -> None:
        if not self._fresh:
            self.renew()
        self._fresh = False

    def batch(self, number: int) -> float:
        """It ends torn down, so that the two sides never hold the same port or file at once."""
        try:
            if self.timed:
                return float(self._timer.timeit(number)) / number
            self._redo_setup()
            value = tracked_value(self._found.do_run())
        except SkipNotImplemented as skip:
            raise Skip(str(skip) or "not implemented") from None
        finally:
            self.tear_down()
        if value is None:
            raise ValueError("it returned no value")
        if not isinstance(value, numbers.Real) or not math.isfinite(value):
            raise Skip(f"{value!r:.40} is not a finite number")
        return float(value)

    def arm(self) -> None:
        pass

    def conclude(self, number: int, *, thorough: bool) -> CaseResult:
        return CaseResult(self._name, "ok", number=number if self.timed else None)

    def tear_down(self) -> None:
        if self._ready:
            self._ready = False
            self._found.do_teardown()
