"""Whether other work took the cores while something was measured."""

import os
from collections.abc import Collection
from contextlib import suppress
from time import monotonic

lazy import psutil

from flopwatch.core.machine import usable_cores

_TOLERATED_SHARE = 0.1
_TOLERATED_CORES = 0.25  # The kernel counts in ticks of 10 ms, and has chores of its own.


def is_contended(taken: float, cores: int, usable: float) -> bool:
    """Others took `taken` of `cores`. A container's quota may need only `usable` of them."""
    return usable - (cores - taken) > max(_TOLERATED_CORES, _TOLERATED_SHARE * usable)


def _others_seconds(cores: Collection[int]) -> float:
    """The cores' busy time, with what a hypervisor stole, less that of this command's processes."""

    seconds = 0.0
    for core, times in enumerate(psutil.cpu_times(percpu=True)):
        if core in cores:
            kinds = ("user", "nice", "system", "irq", "softirq", "steal")
            seconds += sum(getattr(times, kind, 0.0) for kind in kinds)
    host = psutil.Process()
    for process in (host, *host.children(recursive=True)):
        with suppress(psutil.Error):
            own = process.cpu_times()
            seconds -= own.user + own.system + own.children_user + own.children_system
    return seconds


class Contention:
    """Watches some cores from the moment that it is made."""

    def __init__(self, cores: Collection[int]) -> None:
        self._cores = cores
        self._start = monotonic(), _others_seconds(cores)

    def found(self) -> bool:
        if os.environ.get("FLOPWATCH_IGNORE_LOAD") == "1":
            return False
        began, before = self._start
        taken = (_others_seconds(self._cores) - before) / (monotonic() - began)
        return is_contended(taken, len(self._cores), usable_cores(self._cores))
