"""What the instrument needs from a device."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import ClassVar, Generic, TypeVar

from flopwatch.arrays import HostArray
from flopwatch.core.errors import Skip
from flopwatch.core.records import DeviceInfo, GpuClocks

Array = TypeVar("Array")
Call = Callable[[], object]
Reading = Callable[[], float | None]

BLOCK = 4096


def busy_seconds(spans: Iterable[tuple[int, int]], nanoseconds: float = 1.0) -> float | None:
    """Add up kernels' start and end ticks, each tick `nanoseconds` long.

    A driver may stamp a kernel's start while the one before it still runs. That time counts once.
    """
    ticks = reached = 0
    for start, end in spans:
        if end < start:  # The counter wrapped around.
            return None
        ticks += max(0, end - max(start, reached))
        reached = max(reached, end)
    return ticks * nanoseconds / 1e9 or None


class Device(ABC, Generic[Array]):
    """One device of one library. The constructor raises Skip if the device is missing."""

    library: ClassVar[str]
    info: DeviceInfo

    @abstractmethod
    def upload(self, host: HostArray) -> Array:
        """Return a device array with the values of `host`, which it may share memory with."""

    @abstractmethod
    def write(self, array: Array, host: HostArray) -> None:
        """Overwrite a device array."""

    @abstractmethod
    def reader(self, array: Array) -> Callable[[], HostArray]:
        """Return a call that waits for `array` and ends with its values in host memory.

        The call reuses one host buffer, and copies nothing if the array is in host memory.
        """

    @abstractmethod
    def wait(self) -> None:
        """Return when all work on the device has finished."""

    def narrowed(self, array: Array, dtype: str) -> Array:
        """Convert an array to a dtype that NumPy lacks. `write` and `reader` then convert too."""
        raise Skip(f"flopwatch cannot make {dtype} arrays on {self.info.name}")

    def peak_memory(self, call: Call) -> int:
        """Make a call, and return the most bytes that it has held at once on this device."""
        raise Skip(f"{self.info.name} does not tell the peak of its memory")

    def follow(self, call: Call) -> None:
        """Make a case's first call. If what it returns names other work, `wait` covers that too."""
        call()

    def hold_unawaited(self, call: Call, seconds: float) -> AbstractContextManager[None]:
        """Delay what `call` starts where `wait` does not look, so that it cannot end in time."""
        return nullcontext()

    @property
    def has_clock(self) -> bool:
        return type(self).clock is not Device.clock

    def clock(self, call: Call, number: int) -> Reading | None:
        """Start `number` calls under the device's own clock, and do not wait for them.

        Returns a function that gives their total seconds, or None if they left no reading.
        A device with no trustworthy clock returns None and makes no call.
        """
        return None

    def clocks(self) -> GpuClocks | None:
        """Return the clock speeds and throttling right now, where the driver tells them."""
        return None

    def release(self) -> None:
        """End a case, and give back the memory of arrays that are no longer referenced."""


class Gauged(Device[Array]):
    """A device with loads of the instrument's own, which find its ceilings and clear its cache.

    They never come from the commit under test. Like operations, they do not wait.
    """

    @abstractmethod
    def copier(self, source: Array, target: Array) -> Call:
        """Return a call to the driver's or the library's own copy."""

    @abstractmethod
    def incrementer(self, array: Array) -> Call:
        """Return a call that adds 1 to a float32 array of a multiple of `BLOCK` elements.

        Unlike a large copy or fill, this takes every byte through the cache.
        """

    @abstractmethod
    def arithmetic(self, dtype: str, flops: int) -> tuple[Call, int]:
        """Return a call that does about `flops` at the device's best rate, and the exact count."""
