"""Which cases a device skips.

The rule looks only at declared work and total memory. If it looked at a measured time or at free
memory, a regression could turn into a skip.
"""

from flopwatch.core.errors import Crowded, Skip
from flopwatch.core.machine import total_memory
from flopwatch.core.records import DeviceInfo, Work
from flopwatch.core.units import metric
from flopwatch.devices.dtypes import require_dtype

# The side of the largest square matrix product.
_CPU_LIBRARY = 4000
_SOFTWARE_DRIVER = 1000
_EMULATED_FLOAT16 = 256
# A library's product is one submission, and a driver resets a GPU that stays busy for 2 s.
_INTEGRATED_GPU, _INTEGRATED_FLOAT64 = 4000, 1000

# Beside the device's arrays, the host holds the inputs, the output and its reference.
_HOST_COPIES = 3
_USABLE = 0.8


def admit(device: DeviceInfo, dtype: str, work: Work, *, unlimited: bool, sides: int = 1) -> None:
    """Raise Skip, before anything is allocated, if the case is not for this device.

    Raise Crowded if there is room for it, but not for that many `sides`.
    """
    require_dtype(device, dtype)
    needs = [(work.bytes * (_HOST_COPIES + (not device.gpu)), total_memory(), "the machine")]
    if device.gpu and device.memory:
        needs.append((work.bytes, device.memory, "the device"))
    for needed, total, owner in needs:
        if needed > _USABLE * total:
            raise Skip(
                f"too little memory: needs {metric(needed, 'B')} and some to spare, "
                f"and {owner} has {metric(total, 'B')}"
            )
    if (device.integrated or not device.gpu) and not unlimited:
        _limit_work(device, dtype, work)
    if any(sides * needed > _USABLE * total for needed, total, _ in needs):
        raise Crowded("too little memory for both sides at once")


def _limit_work(device: DeviceInfo, dtype: str, work: Work) -> None:
    if device.integrated:
        side = _INTEGRATED_FLOAT64 if dtype == "float64" else _INTEGRATED_GPU
        where = "an integrated GPU"
    elif dtype == "float16":
        side, where = _EMULATED_FLOAT16, "float16 without a GPU"
    elif device.software:
        side, where = _SOFTWARE_DRIVER, "a software device"
    else:
        side, where = _CPU_LIBRARY, "a CPU library"
    if work.flops > 2 * side**3:
        raise Skip(f"too much work for {where}; FLOPWATCH_LARGE=1 runs it")
