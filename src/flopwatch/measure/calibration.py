"""When a command has a worker measure ceilings, and on which devices."""

import functools
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace

from flopwatch.core.case import Case
from flopwatch.core.console import notice
from flopwatch.core.errors import Skip
from flopwatch.core.machine import allowed_cores, usable_cores
from flopwatch.core.records import CaseResult, Ceilings, DeviceInfo
from flopwatch.devices.dtypes import FLOATS
from flopwatch.devices.hardware import hardware_of, possible_neighbours, same_hardware
from flopwatch.measure.ceiling_cache import CeilingCache, cache_path
from flopwatch.measure.connection import OPEN_TIMEOUT, Failure, Worker, opened
from flopwatch.measure.contention import Contention
from flopwatch.measure.side import Side
from flopwatch.stats.roofline import ceilings_for, share_of_ceiling

Opener = Callable[[str], AbstractContextManager[tuple[Worker, DeviceInfo]]]

# Each try takes about a second, and some cases stay above a ceiling however often it is measured.
_MOST_TRIES = 3
_CONTENDED = (
    "Other work was using the CPU, so this measurement of the ceilings on {} does not count."
    " If the machine is never idle, set FLOPWATCH_IGNORE_LOAD=1."
)


def _beats(device: DeviceInfo, case: Case, result: CaseResult | None) -> bool:
    """Data that fits in the cache may beat the memory ceiling by right."""
    if not (case.timed and result and result.value):
        return False
    share = share_of_ceiling(result.value, result.work, case.dtype, device)
    return bool(share and share.above and not (share.bound == "memory" and share.fits_in_cache))


def _dtypes(cases: Iterable[Case]) -> set[str]:
    return {case.dtype for case in cases}


def _to_measure(device: DeviceInfo, dtypes: Collection[str]) -> list[str]:
    """float32 bounds float16 from below, even if it comes from a device that has no float16."""
    wanted = {*dtypes, "float32"} if "float16" in dtypes else dtypes
    return [dtype for dtype in device.dtypes if dtype in wanted and dtype in FLOATS]


class Calibration:
    """Ceilings do not depend on the commit, so one of these serves a whole command."""

    def __init__(self, cache: CeilingCache, cores: Collection[int]) -> None:
        self._cache = cache
        self._cores = cores
        self._usable = usable_cores(cores)
        self._tries: Counter[str] = Counter()
        self._done: set[str] = set()

    def describe(self, device: DeviceInfo, cases: Iterable[Case]) -> DeviceInfo:
        """Add the ceilings of the device's hardware, for the dtypes of its cases."""
        dtypes = _dtypes(cases).intersection(device.dtypes)
        ceilings = ceilings_for(self._cache.best(device), dtypes)
        limited = not device.gpu and self._usable < (os.cpu_count() or 1)
        return replace(device, ceilings=ceilings, usable_cores=self._usable if limited else None)

    def update(
        self, device: DeviceInfo, results: Mapping[Case, CaseResult | None], open_device: Opener
    ) -> None:
        """Measure what is due. `results` has the device's cases.

        A case above its ceiling suggests that the ceiling was taken in a slow moment.
        """
        dtypes = _to_measure(device, _dtypes(results))
        key = repr((device, dtypes))
        while self._tries[key] < _MOST_TRIES:
            known = key in self._done or self._cache.is_settled(device, dtypes)
            described = self.describe(device, results)
            if known and not any(_beats(described, *each) for each in results.items()):
                return
            with open_device(device.name) as (worker, _):
                self._measure(worker, device, dtypes)

    def survey(
        self, device: DeviceInfo, cases: Iterable[Case], python: str, open_device: Opener
    ) -> None:
        """Measure the other devices that `python` has on this one's hardware, which may do more."""
        dtypes = _to_measure(device, _dtypes(cases))
        subject = repr((python, device, dtypes))
        if not (hardware_of(device) and self._cache.has_seen(device, dtypes)):
            return
        if self._cache.is_surveyed(subject) or not self._may_try(subject):
            return
        for name in possible_neighbours(device):
            with open_device(name) as (worker, other):
                wanted = _to_measure(other, dtypes)
                due = same_hardware(device, other) and not self._cache.has_seen(other, wanted)
                if due and not self._measure(worker, other, wanted):
                    return
        self._cache.add_survey(subject)

    def _may_try(self, key: str) -> bool:
        self._tries[key] += 1
        return self._tries[key] <= _MOST_TRIES

    def _measure(self, worker: Worker, device: DeviceInfo, dtypes: list[str]) -> bool:
        """Return False if it is worth trying again on an idle machine."""
        key = repr((device, dtypes))
        if not self._may_try(key):
            return False
        contention = Contention(self._cores)
        try:
            found: Ceilings = worker.call("ceilings", dtypes, timeout=OPEN_TIMEOUT)
        except (Skip, Failure) as error:
            notice(f"Cannot measure the ceilings of {device.name}: {error}")
            found = Ceilings()
        if found != Ceilings():
            contended = not device.gpu and contention.found()
            self._cache.add(device, found, contended=contended)
            if contended:
                if self._tries[key] == 1 and not self._cache.has_seen(device, dtypes):
                    notice(_CONTENDED.format(device.name))
                return False
        self._done.add(key)
        return True


@functools.cache
def _calibration_on(cores: frozenset[int]) -> Calibration:
    return Calibration(CeilingCache(cache_path(cores)), cores)


def with_ceilings(
    side: Side, devices: Collection[DeviceInfo], results: Mapping[Case, CaseResult]
) -> tuple[DeviceInfo, ...]:
    """Add the ceilings. Those that are due are measured in processes that time no case."""
    calibration = _calibration_on(
        frozenset(side.plan.attributes.get("cpu_affinity") or allowed_cores())
    )
    open_device = functools.partial(opened, side.launch)
    own = {d.name: {c: r for c, r in results.items() if c.device == d.name} for d in devices}
    present = [device for device in devices if device.available]
    for device in present:
        calibration.update(device, own[device.name], open_device)
    for device in present:
        calibration.survey(device, own[device.name], side.launch.argv[0], open_device)
    return tuple(calibration.describe(d, own[d.name]) if d.available else d for d in devices)
