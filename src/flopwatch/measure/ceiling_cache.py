"""The ceilings that this machine's devices have reached, kept between commands."""

import hashlib
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from time import time
from typing import Annotated

import msgspec

from flopwatch.core.files import write_atomically
from flopwatch.core.machine import host_identity
from flopwatch.core.records import Ceilings, DeviceInfo
from flopwatch.devices.hardware import same_hardware
from flopwatch.stats.roofline import BANDWIDTH_LIFETIME, best_ceilings

_BANDWIDTH = "bandwidth"
_DAY = 86_400
_FRESH = 7 * _DAY
_ABANDONED = 365 * _DAY
# Work on the GPU, or in another virtual machine, cannot be seen, so one reading is not enough.
_ENOUGH = 2


class _Reading(msgspec.Struct, frozen=True):
    """`quantity` is a dtype or the bandwidth. A rate of 0 says that the device could not tell."""

    device: DeviceInfo
    quantity: str
    rate: Annotated[float, msgspec.Meta(ge=0)]
    time: float


class _Content(msgspec.Struct):
    readings: list[_Reading] = []
    surveys: dict[str, float] = {}


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def cache_path(cores: Collection[int]) -> Path | None:
    """Each host and each set of cores has a file. Returns None for a user with no home folder."""
    folder = Path(os.environ.get("XDG_CACHE_HOME", ""))
    if not folder.is_absolute():
        try:
            folder = Path.home() / ".cache"
        except RuntimeError:
            return None
    return folder / "flopwatch" / "ceilings" / f"{_digest(host_identity(cores))}.json"


def _is_fresh(moment: float) -> bool:
    return abs(time() - moment) < _FRESH


class CeilingCache:
    """If the file cannot be read or written, it lasts as long as the command.

    A user's own device is never in the file, since its code may be another tomorrow.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._content = _Content()
        if path:
            with suppress(OSError, ValueError, RecursionError):
                self._content = msgspec.json.decode(path.read_bytes(), type=_Content)

    def best(self, device: DeviceInfo) -> Ceilings:
        """Return the best that any device has reached on this one's hardware."""
        return best_ceilings(
            Ceilings(each.rate)
            if each.quantity == _BANDWIDTH
            else Ceilings(None, {each.quantity: each.rate})
            for each in self._content.readings
            if each.device == device or same_hardware(each.device, device)
        )

    def has_seen(self, device: DeviceInfo, dtypes: Iterable[str], times: int = 1) -> bool:
        """Whether the device was measured of late, with the same libraries and settings."""
        fresh = [
            each.quantity
            for each in self._content.readings
            if each.device == device and _is_fresh(each.time)
        ]
        return all(fresh.count(quantity) >= times for quantity in (_BANDWIDTH, *dtypes))

    def is_settled(self, device: DeviceInfo, dtypes: Iterable[str]) -> bool:
        return self.has_seen(device, dtypes, _ENOUGH)

    def add(self, device: DeviceInfo, found: Ceilings, *, contended: bool = False) -> None:
        """A rate from beside other work counts only if it beats one that is trusted."""
        rates = {_BANDWIDTH: found.bytes_per_second or 0.0, **found.flops_per_second}
        if contended:
            best = self.best(device)
            known = {_BANDWIDTH: best.bytes_per_second, **best.flops_per_second}
            rates = {name: rate for name, rate in rates.items() if rate > (known.get(name) or rate)}
        for quantity, rate in rates.items():
            self._insert(_Reading(device, quantity, rate, time()))
        if rates:
            self._save()

    def _insert(self, new: _Reading) -> None:
        """Keep a device's best reading and its newest ones."""
        own: list[_Reading] = []
        others: list[_Reading] = []
        for old in self._content.readings:
            if old.quantity != new.quantity or not same_hardware(old.device, new.device):
                others.append(old)
            elif new.quantity != _BANDWIDTH or abs(new.time - old.time) < BANDWIDTH_LIFETIME:
                (own if old.device.name == new.device.name else others).append(old)
        own.append(new)
        # Environments with different libraries take turns on a device, and each needs its own.
        newest = own[-4 * _ENOUGH :]
        best = max(own, key=lambda each: each.rate)
        self._content.readings = others + [best] * (best not in newest) + newest

    def is_surveyed(self, subject: object) -> bool:
        return _is_fresh(self._content.surveys.get(_digest(subject), 0))

    def add_survey(self, subject: object) -> None:
        fresh = {key: moment for key, moment in self._content.surveys.items() if _is_fresh(moment)}
        self._content.surveys = {**fresh, _digest(subject): time()}
        self._save()

    def _save(self) -> None:
        if self._path is None:
            return
        lasting = [r for r in self._content.readings if same_hardware(r.device, r.device)]
        # Besides the disk: a loop of links, and a setting whose text is not Unicode.
        with suppress(OSError, RuntimeError, ValueError):
            write_atomically(
                self._path, msgspec.json.encode(_Content(lasting, self._content.surveys))
            )
            # A container has another host name each time.
            for path in self._path.parent.glob("*.json"):
                if time() - path.stat().st_mtime > _ABANDONED:
                    path.unlink()
