"""Push a case's data out of the device's cache."""

from collections.abc import Callable
from typing import Any

from flopwatch.arrays import aligned_empty
from flopwatch.core.errors import Skip
from flopwatch.devices.base import BLOCK, Device, Gauged

_MIB = 1 << 20


def beyond_cache(device: Gauged[Any]) -> Any:
    """Return a float32 array on the device, several times the size of its cache if that fits."""
    info = device.info
    # Not every GPU tells its cache's size; the largest hold about 128 MiB. A CPU's cache keeps
    # part of a stream that is too long for it, so it takes a longer one to wash it out.
    cache = info.cache or 0
    wanted = 2 * max(cache, 128 * _MIB) if info.gpu else 4 * max(cache, 32 * _MIB)
    limits = [wanted, info.largest_array, info.memory and info.memory // 8, 1000 * _MIB]
    host = aligned_empty(min(filter(None, limits)) // 4 // BLOCK * BLOCK, "float32")
    host.fill(1)
    return device.upload(host)


def cache_clearer(device: Device[Any]) -> Callable[[], object]:
    """Return a call that reads and writes more memory than the cache holds. It does not wait."""
    if not isinstance(device, Gauged):
        raise Skip(f"{device.info.name} has no way to clear its cache")
    return device.incrementer(beyond_cache(device))
