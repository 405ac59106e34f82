"""The order of what happens to one commit on one runner, without trusting any clock.

Whatever is stored is dated after all that is already there, and a removal names what it saw.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from flopwatch.store.entries import Entry, Removal
from flopwatch.store.result_file import read_result
from flopwatch.store.stored_json import Damaged, as_time


class Stamp(msgspec.Struct, frozen=True, gc=False):
    """An entry's name and dates."""

    id: str
    time: int
    started: int | None = None

    @classmethod
    def of(cls, entry: Entry) -> Stamp:
        return cls(entry.id, entry.time, getattr(entry, "started", None))


@dataclass(frozen=True)
class Tombstone:
    """A removal, as it applies to values. Those carry only a time, and not their run's name.

    `spared` has the times of the runs that the remover had not seen.
    """

    removal: Removal
    spared: frozenset[int | None] = frozenset()

    @classmethod
    def of(cls, removal: Removal, log: Iterable[Stamp]) -> Tombstone:
        if removal.seen is None:
            return cls(removal)
        seen = set(removal.seen)
        unseen = (stamp for stamp in log if stamp.id not in seen)
        return cls(removal, frozenset(t for stamp in unseen for t in (stamp.time, stamp.started)))

    def hides(self, time: int) -> bool:
        return time < self.removal.time and time not in self.spared


_STAMPS = msgspec.json.Decoder(Stamp)


def stamps_in(lines: Iterable[bytes]) -> Iterator[Stamp]:
    """Entries of any kind and format count."""
    for line in lines:
        with suppress(ValueError, RecursionError):
            yield _STAMPS.decode(line)


def latest_time(log: Iterable[Stamp], result_file: Path) -> int:
    """Return the time of the newest entry or value, or 0 if there is none."""
    times = [as_time(stamp.time) for stamp in log]
    with suppress(Damaged):
        file = read_result(result_file)
        rows = (row for row in file.results.values() if isinstance(row, list))
        started = (dict(zip(file.result_columns, r, strict=False)).get("started_at") for r in rows)
        times.append(max(map(as_time, started), default=0) or as_time(file.date))
    return max(times, default=0)
