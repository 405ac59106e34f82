"""The best of several ceilings, and how near a case runs to the one that binds it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from flopwatch.core.records import Ceilings, DeviceInfo, Work

Bound = Literal["memory", "arithmetic"]

# Arithmetic cannot come out too fast. A bandwidth can, where a cache is larger than it is said to
# be, so it counts only for this many seconds.
BANDWIDTH_LIFETIME = 90 * 86_400


def best_ceilings(found: Iterable[Ceilings]) -> Ceilings:
    bandwidth, rates = 0.0, dict[str, float]()
    for each in found:
        bandwidth = max(bandwidth, each.bytes_per_second or 0)
        for dtype, rate in each.flops_per_second.items():
            rates[dtype] = max(rate, rates.get(dtype, 0))
    return Ceilings(bandwidth or None, rates)


def ceilings_for(ceilings: Ceilings, dtypes: Iterable[str]) -> Ceilings:
    """Keep some dtypes. A kernel can always widen float16, however slow the device's own is."""
    rates = dict(ceilings.flops_per_second)
    rates["float16"] = max(rates.get("float16", 0), rates.get("float32", 0))
    kept = {dtype: rates[dtype] for dtype in sorted(dtypes) if rates.get(dtype)}
    return Ceilings(ceilings.bytes_per_second, kept)


@dataclass(frozen=True)
class Share:
    """`fraction` is the time that the binding ceiling allows, over the time taken."""

    fraction: float
    bound: Bound
    fits_in_cache: bool

    @property
    def above(self) -> bool:
        """Whether the rate is over the ceiling by more than one process differs from the next."""
        return self.fraction > 1.03


def share_of_ceiling(
    seconds: float, work: Work | None, dtype: str | None, device: DeviceInfo
) -> Share | None:
    """Return None if the case declares no work or the device has no ceiling for it.

    The ceiling that binds is the one that allows the longer time. Integer dtypes have no
    arithmetic ceiling, so memory binds them.
    """
    if work is None or device.ceilings is None or not seconds > 0:
        return None
    limits: dict[Bound, tuple[int, float | None]] = {
        "memory": (work.bytes, device.ceilings.bytes_per_second),
        "arithmetic": (work.flops, device.ceilings.flops_per_second.get(dtype or "")),
    }
    least = {bound: amount / rate for bound, (amount, rate) in limits.items() if amount and rate}
    if not least:
        return None
    bound = max(least, key=least.__getitem__)
    return Share(least[bound] / seconds, bound, 0 < work.bytes <= (device.cache or 0))
