"""Which of a machine's devices run on the same hardware, and so share its ceilings."""

import math
import re
from dataclasses import dataclass

from flopwatch.core.records import DeviceInfo
from flopwatch.devices import DEVICES

# Drivers add trademarks and their own names in brackets, and not all of them name the maker.
_DECORATION = re.compile(r"\([^()]*\)|\b(nvidia|amd|intel)\b")


@dataclass(frozen=True)
class Hardware:
    """The CPU, or a GPU by its model and memory. It means something only within one machine."""

    gpu: str | None = None
    memory: int = 0

    def matches(self, other: "Hardware") -> bool:
        """Libraries count a GPU's memory a little differently. A slice of it has far less."""
        return self.gpu == other.gpu and math.isclose(self.memory, other.memory, rel_tol=0.1)


def hardware_of(device: DeviceInfo) -> Hardware | None:
    """Return None where it is not known. A user's own device may run anywhere, whatever it says."""
    if not device.available or device.name not in DEVICES:
        return None
    if not device.gpu:
        return Hardware()
    words = re.findall(r"[^\W_]+", _DECORATION.sub(" ", (device.model or "").lower()))
    return Hardware(" ".join(words), device.memory or 0) if words else None


def same_hardware(first: DeviceInfo, second: DeviceInfo) -> bool:
    one, other = hardware_of(first), hardware_of(second)
    return bool(one and other and one.matches(other))


def possible_neighbours(device: DeviceInfo) -> tuple[str, ...]:
    """Name the devices that may turn out to run on the same hardware."""
    libraries = ("torch-cuda", "cupy", "torch-mps") if device.gpu else ("numpy", "torch-cpu")
    return tuple(name for name in (*libraries, "opencl", "vulkan") if name != device.name)
