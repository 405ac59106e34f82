"""What the instrument needs from a device."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Generic, TypeVar

from flopwatch.arrays import HostArray
from flopwatch.records import DeviceInfo, GpuClocks

Array = TypeVar("Array")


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

    def clock(self, call: Callable[[], object], number: int) -> Callable[[], float | None] | None:
        """Start `number` calls under the device's own clock, and do not wait for them.

        Returns a function that gives their total seconds, or None if they left no reading.
        A device with no trustworthy clock returns None and makes no call.
        """
        return None

    def clocks(self) -> GpuClocks | None:
        """Return the clock speeds and throttling right now, where the driver tells them."""
        return None

    def release(self) -> None:
        """Give back the memory of arrays that are no longer referenced."""
