"""The arrays of a case, as the result check reads and overwrites them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray
from flopwatch.benchmark.reference import is_poison, poison
from flopwatch.devices.base import Device


class Output:
    """An array that the timed call writes: `host` itself, or `array` on the device."""

    def __init__(self, device: Device[Any], host: HostArray, array: Any = None) -> None:
        self.size = host.size
        self.read: Callable[[], HostArray]
        self.read = (lambda: host) if array is None else device.reader(array)
        self._device, self._host, self._array = device, host, array

    def poison(self) -> None:
        poison(self._host)
        self._write()

    def is_abandoned(self, within_reach: Sequence[Any]) -> bool:
        """A subclass's setup may replace an output of its base, which no call then writes."""
        arrays = (each for each in within_reach if type(each) is np.ndarray)
        return not (
            (self._array is not None and any(each is self._array for each in within_reach))
            or any(np.may_share_memory(each, self._host) for each in arrays)
            or not is_poison(self.read()).all()
        )

    def mark(self, at: HostArray) -> HostArray:
        """Make some entries wrong, with values unlike the poison, and return those."""
        np.copyto(self._host, self.read())
        flat = self._host.reshape(-1)
        right = flat[at]
        marks = np.where(right.real > 0, -777, 777) if right.dtype.kind in "fc" else ~right
        flat[at] = marks
        self._write()
        return marks

    def _write(self) -> None:
        if self._array is not None:
            self._device.write(self._array, self._host)
        self._device.wait()


class Input:
    """An array that setup made or uploaded. It may yet turn out to be scratch.

    `array` is its copy on the device. A CPU library works on the host's memory itself.
    """

    def __init__(self, device: Device[Any], host: HostArray, array: Any = None) -> None:
        self.host = host
        self._device, self._array = device, array
        self._device_print: object = None
        self._host_changed = False

    def seal(self, *, on_device: bool) -> None:
        self.fingerprint = fingerprint(self.host)
        if on_device and self._array is not None:
            copy = self._read()
            if not np.may_share_memory(copy, self.host):
                self._device_print = fingerprint(copy)
        first = self.host.flat[:1]
        constant = (self.host.flat[-1] == first).all() and (self.host == first).all()
        self._constant = first[0] if constant else None

    def has_changed(self, *, on_device: bool = True) -> bool:
        self._host_changed = self._host_changed or fingerprint(self.host) != self.fingerprint
        if self._host_changed or not on_device or self._device_print is None:
            return self._host_changed
        return fingerprint(self._read()) != self._device_print

    def _read(self) -> HostArray:
        return self._device.reader(self._array)()

    def wipe(self) -> None:
        """Overwrite a changed array, which does scratch no harm.

        Entries that still hold the array's one first value stay, since they may be padding.
        Integers may be indices, which poison would send out of bounds.
        """
        blank = self.host if self._host_changed else self._read().copy()
        used = True if self._constant is None else blank != self._constant
        np.copyto(blank, np.nan if blank.dtype.kind in "fc" else 0, "unsafe", where=used)
        if self._array is not None:
            self._device.write(self._array, blank)
        self._device.wait()


def fingerprint(array: HostArray) -> tuple[int, bytes]:
    """Tell cheaply whether an array has changed: a sum of all its bits, and a sample in order."""
    flat = array.ravel()
    bits = flat.view(np.uint8)
    words = bits[: bits.size // 8 * 8].view(np.uint64)
    return int(words.sum()), bits[-8:].tobytes() + flat[:: max(1, flat.size // 256)].tobytes()
