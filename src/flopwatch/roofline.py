"""How near a case runs to the ceiling that binds it."""

from dataclasses import dataclass
from typing import Literal

from flopwatch.records import DeviceInfo, Work

Bound = Literal["memory", "arithmetic"]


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
