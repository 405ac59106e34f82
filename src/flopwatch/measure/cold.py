"""Push a case's data out of the device's cache."""

from collections.abc import Callable
from typing import Any

from flopwatch.arrays import aligned_empty
from flopwatch.devices.base import BLOCK, Device, Gauged
from flopwatch.errors import Skip

_MIB = 1 << 20


def beyond_cache(device: Gauged[Any], caches: float) -> Any:
    """Return a float32 array on the device, `caches` times the size of its cache if that fits."""
    info = device.info
    # Not every GPU tells its cache's size; the largest hold about 128 MiB.
    cache = max(info.cache or 0, 128 * _MIB if info.gpu else 32 * _MIB)
    limits = [
        int(caches * cache),
        info.largest_array,
        info.memory and info.memory // 8,
        1000 * _MIB,
    ]
    host = aligned_empty(min(filter(None, limits)) // 4 // BLOCK * BLOCK, "float32")
    host.fill(1)
    return device.upload(host)


def cache_clearer(device: Device[Any]) -> Callable[[], object]:
    """Return a call that reads and writes more memory than the cache holds. It does not wait."""
    if not isinstance(device, Gauged):
        raise Skip(f"{device.info.name} has no way to clear its cache")
    # Caches do not evict strictly the oldest line, so one cache's worth would leave much behind.
    return device.incrementer(beyond_cache(device, 2 if device.info.gpu else 4))
