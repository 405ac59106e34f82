"""The arrays of a case, as the result check reads and overwrites them."""

import contextlib
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray
from flopwatch.benchmark.reference import is_poison, poison
from flopwatch.devices.base import Device
from flopwatch.devices.dtypes import DType

CHANGED_INPUT = (
    "wrong result: the operation changed one of its inputs; "
    "for work in place, define reset() to restore them"
)
_MARK = 192  # every float can hold it exactly, down to fp8
_NUDGED = 64


class Output:
    """An array that the timed call writes: `host` itself, or `array` on the device."""

    def __init__(self, device: Device[Any], dtype: DType, host: HostArray, array: Any) -> None:
        self.size, self.dtype = host.size, dtype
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
        flat[at] = marks = unlike(right)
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

    def now(self) -> HostArray:
        """Return a copy of what the operation sees."""
        return (self.host if self._array is None else self._read()).copy()

    @contextlib.contextmanager
    def nudged(self) -> Iterator[None]:
        """Halve some entries for a while, which is far cheaper than to vary them all."""
        at = slice(None, None, max(1, self.host.size // _NUDGED))
        saved = self.host.flat[at]
        try:
            self.host.flat[at] = saved / 2
            self._write(self.host)
            yield
        finally:
            self.host.flat[at] = saved
            self._write(self.host)

    def wipe(self) -> None:
        """Overwrite a changed array, which does scratch no harm.

        Entries that still hold the array's one first value stay, since they may be padding.
        Integers may be indices, which poison would send out of bounds.
        """
        blank = self.host if self._host_changed else self._read().copy()
        used = True if self._constant is None else blank != self._constant
        np.copyto(blank, np.nan if blank.dtype.kind in "fc" else 0, "unsafe", where=used)
        self._write(blank)

    def _write(self, values: HostArray) -> None:
        if self._array is not None:
            self._device.write(self._array, values)
        self._device.wait()


class Operands:
    """What a setup has made through flopwatch."""

    def __init__(self, device: Device[Any]) -> None:
        self.device = device
        self.inputs: list[Input] = []
        self.outputs: list[Output] = []
        self.seeded: list[Any] = []
        """The arrays of `self.array`, which may hold any values."""
        self._drawn: list[weakref.ref[HostArray]] = []

    def add_upload(self, host: HostArray, array: Any) -> None:
        if host.size:
            self.inputs.append(Input(self.device, host, array))

    def add_host_array(self, host: HostArray) -> None:
        """Watch an array that may never be uploaded, if it outlives the setup."""
        self._drawn.append(weakref.ref(host))

    def seal(self, *, on_device: bool) -> None:
        uploaded = {id(each.host) for each in self.inputs}
        for host in (ref() for ref in self._drawn):
            if host is not None and id(host) not in uploaded:
                self.add_upload(host, None)
        self.device.wait()
        for each in self.inputs:
            each.seal(on_device=on_device)

    def poison(self) -> None:
        self.device.wait()
        for output in self.outputs:
            output.poison()

    def terms(self, flops: int) -> int:
        """Guess how many values go into a whole result."""
        return max([flops // 2, *(each.host.size for each in self.inputs)])


def unlike(right: HostArray) -> HostArray:
    """Return values that differ from the right ones, and from the poison."""
    return np.where(right.real > 0, -_MARK, _MARK) if right.dtype.kind in "fc" else ~right


def fingerprint(array: HostArray) -> tuple[int, bytes]:
    """Tell cheaply whether an array has changed: a sum of all its bits, and a sample in order."""
    flat = array.ravel() if array.dtype != object else array.ravel().astype(complex)
    bits = flat.view(np.uint8)
    words = bits[: bits.size // 8 * 8].view(np.uint64)
    return int(words.sum()), bits[-8:].tobytes() + flat[:: max(1, flat.size // 256)].tobytes()
