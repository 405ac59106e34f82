"""In a worker: time the loads that find a device's memory bandwidth and arithmetic rates."""

from collections.abc import Collection
from time import perf_counter
from typing import Any

from flopwatch.core.records import Ceilings
from flopwatch.devices.base import Call, Device, Gauged
from flopwatch.devices.dtypes import FLOATS
from flopwatch.stats.roofline import ceilings_for
from flopwatch.worker.cold import beyond_cache

# Long enough to hide the cost of starting and waiting, short enough to miss most interruptions.
_SAMPLE = 0.008
_BUDGET = 0.05


def _time(device: Device[Any], call: Call, number: int = 1) -> float:
    device.wait()
    start = perf_counter()
    for _ in range(number):
        call()
    device.wait()
    return (perf_counter() - start) / number


def _best(device: Device[Any], call: Call) -> float:
    """Return the shortest time per call."""
    deadline = perf_counter() + _BUDGET
    best = _time(device, call)
    while True:
        best = min(best, _time(device, call, max(1, int(_SAMPLE / best))))
        if perf_counter() > deadline:
            return best


def _bandwidth(device: Gauged[Any]) -> float | None:
    """Return None if the largest arrays that the device takes would measure its cache."""
    source, target = beyond_cache(device), beyond_cache(device)
    size: int = 4 * source.shape[0]
    if size < (device.info.cache or 0):
        return None
    # A driver's copy may use one core where its kernels use all, so a kernel competes with it.
    first, second = device.incrementer(source), device.incrementer(target)
    copying = _best(device, device.copier(source, target))
    streaming = _best(device, lambda: (first(), second())) / 2
    return 2 * size / min(copying, streaming)


def _arithmetic(device: Gauged[Any], dtype: str) -> float:
    """Grow the load until it takes long enough, or until the device makes it no larger."""
    wanted, done, aim = 1 << 22, 0, 0.0
    while True:
        call, flops = device.arithmetic(dtype, wanted)
        # The first call compiles, starts threads and touches memory.
        seconds = min(_time(device, call), _time(device, call))
        # On a busy machine even the smallest load waits long for its threads.
        aim = aim or max(3 * _SAMPLE, 4 * seconds)
        if seconds > aim / 2 or flops == done:
            seconds = min(seconds, _best(device, call))
            if seconds > aim / 2 or flops == done:
                return flops / seconds
        wanted, done = int(flops * min(100, aim / seconds)), flops


def measure_ceilings(device: Device[Any], dtypes: Collection[str]) -> Ceilings:
    """Measure the bandwidth, and the FLOP/s of each floating-point dtype that the device has."""
    if not isinstance(device, Gauged):
        return Ceilings()
    wanted = [d for d in device.info.dtypes if d in dtypes and d in FLOATS]
    needed = {*wanted, "float32"} if "float16" in wanted else wanted
    bandwidth = _bandwidth(device)
    rates = {dtype: _arithmetic(device, dtype) for dtype in sorted(needed)}
    device.release()
    return ceilings_for(Ceilings(bandwidth, rates), wanted)
