"""Merge copies of a run log, of benchmarks.json and of machine.json."""

import codecs
import contextlib
import itertools
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from flopwatch.history.entries import Removal
from flopwatch.history.listings import VERSIONS, Listing
from flopwatch.history.log import DECODER, parse_line
from flopwatch.history.order import Tombstone, stamps_in
from flopwatch.history.stored_json import parse_object


class Unmergeable(Exception):
    """Neither copy may give way to the other. The message is the reason."""


class _Frame(msgspec.Struct):
    """All that is asked of a line, so that the entries of a newer flopwatch travel too."""

    kind: Any = None
    time: Any = None


_FRAMES = msgspec.json.Decoder(_Frame)


@dataclass(frozen=True)
class Lines:
    """A log's entries as they were written, each with its time. `damaged` has line numbers."""

    times: Mapping[bytes, int]
    removals: tuple[Removal, ...]
    damaged: tuple[int, ...]

    @classmethod
    def parse(cls, data: bytes) -> "Lines":
        times, removals, damaged = {}, [], []
        for number, text in enumerate(data.split(b"\n"), 1):
            if not (line := text.removeprefix(codecs.BOM_UTF8).strip()):
                continue
            try:
                frame = _FRAMES.decode(line)
            except (ValueError, RecursionError):
                damaged.append(number)
                continue
            times[line] = frame.time if isinstance(frame.time, int) else 0
            with contextlib.suppress(ValueError):
                if frame.kind == "removal" and isinstance(
                    entry := parse_line(line, DECODER), Removal
                ):
                    removals.append(entry)
        return cls(times, tuple(removals), tuple(damaged))

    def tombstones(self) -> list[Tombstone]:
        stamps = list(stamps_in(self.times))
        return [Tombstone.of(removal, stamps) for removal in self.removals]


def merge_logs(copies: Iterable[Lines]) -> bytes:
    """Return each entry once, in order of time."""
    entries = {(time, line) for copy in copies for line, time in copy.times.items()}
    return b"".join(line + b"\n" for _, line in sorted(entries))


def parse_listing(file_name: str, data: bytes) -> Listing:
    listing = Listing.of(file_name, parse_object(data))
    if listing.entries.get("version", VERSIONS[file_name]) != VERSIONS[file_name]:
        raise Unmergeable("one copy is in another format of asv's")
    return listing


def merge_listings(
    ours: Mapping[str, Any], theirs: Mapping[str, Any], base: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the union. These files hold no times, so a key is ours if it changed since `base`."""
    changed = {
        key: value
        for key, value in ours.items()
        if key not in base or json.dumps(value) != json.dumps(base[key])  # NaN is not NaN
    }
    return {**ours, **theirs, **changed}


def aside_of(path: Path) -> Path:
    """Return a free name for a damaged file, which nothing reads or overwrites."""
    names = (path.with_name(f"{path.name}.damaged{n or ''}") for n in itertools.count())
    return next(name for name in names if not name.exists())
