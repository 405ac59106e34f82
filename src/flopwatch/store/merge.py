"""Merge copies of a run log, of benchmarks.json and of machine.json."""

import codecs
import contextlib
import itertools
import json
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from flopwatch.core.redaction import HIDDEN, Redactor
from flopwatch.store.entries import Removal
from flopwatch.store.listings import VERSIONS, Listing
from flopwatch.store.log import DECODER, parse_line
from flopwatch.store.order import Tombstone, stamps_in
from flopwatch.store.redacted import redacted_line
from flopwatch.store.stored_json import parse_object


class Unmergeable(Exception):
    """Neither copy may give way to the other. The message is the reason."""


class _Frame(msgspec.Struct):
    """All that is asked of a line, so that the entries of a newer flopwatch travel too."""

    kind: Any = None
    id: Any = None
    time: Any = None


_FRAMES = msgspec.json.Decoder(_Frame)


@dataclass(frozen=True)
class Lines:
    """A log's entries as they were written, each with its time. `damaged` has line numbers.

    `names` tells which lines are copies of one entry, whose text may have been filtered in one.
    """

    times: Mapping[bytes, int]
    names: Mapping[bytes, Hashable]
    removals: tuple[Removal, ...]
    damaged: tuple[int, ...]

    @classmethod
    def parse(cls, data: bytes) -> Lines:
        times, removals, damaged = {}, [], []
        names: dict[bytes, Hashable] = {}
        for number, text in enumerate(data.split(b"\n"), 1):
            if not (line := text.removeprefix(codecs.BOM_UTF8).strip()):
                continue
            try:
                frame = _FRAMES.decode(line)
            except ValueError, RecursionError:
                damaged.append(number)
                continue
            times[line] = frame.time if isinstance(frame.time, int) else 0
            names[line] = (frame.id, times[line]) if isinstance(frame.id, str) else line
            with contextlib.suppress(ValueError):
                if frame.kind == "removal" and isinstance(
                    entry := parse_line(line, DECODER), Removal
                ):
                    removals.append(entry)
        return cls(times, names, tuple(removals), tuple(damaged))

    def tombstones(self) -> list[Tombstone]:
        stamps = list(stamps_in(self.times))
        return [Tombstone.of(removal, stamps) for removal in self.removals]


def merge_logs(copies: Iterable[Lines], redact: Redactor) -> bytes:
    """Return each entry once, filtered, in order of time.

    Of two texts, the last copy's is taken. Runners know different secrets, and come to agree only
    if each builds on the branch's text.
    """
    chosen: dict[Hashable, tuple[int, bytes]] = {}
    for copy in copies:
        for line in sorted(copy.times, key=lambda line: (line.count(HIDDEN.encode()), line)):
            chosen[copy.names[line]] = copy.times[line], line
    entries = {(time, redacted_line(line, redact)) for time, line in chosen.values()}
    return b"".join(line + b"\n" for _, line in sorted(entries))


def is_contested(theirs: Lines, ours: Lines | None, merged: bytes) -> bool:
    """Say whether pushing `merged` would only be undone.

    A flopwatch that does not filter puts its own text of an entry back, beside the filtered one.
    That is left until there is news, or until the runner that holds that text filters it.
    """
    names = set(theirs.names.values())
    if len(names) == len(theirs.names):
        return False
    kept = set(merged.split(b"\n"))
    return not ours or all(line in kept and name in names for line, name in ours.names.items())


def parse_listing(file_name: str, data: bytes) -> Listing:
    listing = Listing.of(file_name, parse_object(data))
    if listing.entries.get("version", VERSIONS[file_name]) != VERSIONS[file_name]:
        raise Unmergeable("one copy is in another format of asv's")
    return listing


def merge_listings(
    ours: Mapping[str, Any], theirs: Mapping[str, Any], base: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the union. These files hold no times, so a key is ours if it changed since `base`."""
    return {**ours, **theirs, **changed_entries(ours, base)}


def changed_entries(listing: Mapping[str, Any], base: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in listing.items()
        if key not in base or json.dumps(value) != json.dumps(base[key])  # NaN is not NaN
    }


def aside_of(path: Path) -> Path:
    """Return a free name for a damaged file, which nothing reads or overwrites."""
    names = (path.with_name(f"{path.name}.damaged{n or ''}") for n in itertools.count())
    return next(name for name in names if not name.exists())
