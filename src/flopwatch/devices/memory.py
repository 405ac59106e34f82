"""Count the bytes that one call holds at its peak."""

import itertools
import sys
import tracemalloc
from collections.abc import Iterable
from typing import Any

from flopwatch.devices.base import Call

_OBJECTS = 64 << 10  # bytes; up to here, what Python itself allocates would only blur torch's count


def peak_of(changes: Iterable[int]) -> int:
    """`changes` are the bytes that were taken or, if negative, given back, in order."""
    return max(itertools.accumulate(changes, initial=0))


def host_peak(call: Call) -> int:
    """Python sees its own objects and the arrays of NumPy and Numba. torch counts for itself."""
    traced = 0

    def traced_call() -> None:
        nonlocal traced
        tracemalloc.start()
        try:
            call()
            traced = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    if torch := sys.modules.get("torch"):
        tensors = _torch_peak(torch, traced_call)
        return tensors + (0 if tensors and traced < _OBJECTS else traced)
    traced_call()
    return traced


def _torch_peak(torch: Any, call: Call) -> int:
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        call()
    events = (each for each in profile.kineto_results.events() if each.name() == "[memory]")
    on_cpu = (each for each in events if each.device_type() == torch.autograd.DeviceType.CPU)
    return peak_of(each.nbytes() for each in sorted(on_cpu, key=lambda each: each.start_ns()))
