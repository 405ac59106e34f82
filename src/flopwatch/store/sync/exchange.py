"""Merge the branch's files into the results folder, and find what the branch lacks."""

import contextlib
import errno
import json
import os
import unicodedata
import zlib
from collections.abc import Callable, Container, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from flopwatch.core.files import write_atomically
from flopwatch.core.git import GitError
from flopwatch.core.redaction import redactor
from flopwatch.store.log import log_path, parts_of
from flopwatch.store.merge import (
    Lines,
    Unmergeable,
    aside_of,
    is_contested,
    merge_listings,
    merge_logs,
    parse_listing,
)
from flopwatch.store.merge_results import StoredResults, merge_results
from flopwatch.store.order import Tombstone
from flopwatch.store.redacted import redacted_file, redacted_line
from flopwatch.store.stored_json import MAX_BYTES, Damaged, as_text, parse_object
from flopwatch.store.sync.branch import Blobs
from flopwatch.store.sync.folder import Folder, is_listing, travels

Copies = Mapping[str, bytes]
"""A file's bytes on each side that has it."""

HERE, ON_BRANCH = "here", "on the branch"
# These concern one name. Any other error, such as a full disk, ends the sync.
_BAD_NAME = (errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EILSEQ)
# Most of the time is spent waiting for git and for the disk, which takes flushes in batches.
_THREADS = 4


@dataclass
class Outcome:
    """Files by name. `problems` says what is wrong with a file on one side."""

    received: set[str] = field(default_factory=set)
    sent: set[str] = field(default_factory=set)
    problems: dict[tuple[str, str], str] = field(default_factory=dict)


class Exchange:
    """Afterwards the folder holds the merged files, and `changes` says which to send."""

    def __init__(
        self, folder: Folder, theirs: Mapping[str, str | None], blobs: Blobs, outcome: Outcome
    ) -> None:
        self.changes: dict[str, Path | None] = {}
        self._folder, self._theirs, self._blobs, self._outcome = folder, theirs, blobs, outcome
        self._ours = folder.files()
        self._redact = redactor()

    def run(self) -> None:
        differing, blocked = set(), set()
        for side, files in ((HERE, self._ours), (ON_BRANCH, self._theirs)):
            for name, blob in files.items():
                if blob is None or not travels(name):
                    blocked.add(name)
                    self._name_stray(name, side)
                elif self._ours.get(name) != self._theirs.get(name):
                    differing.add(name)
        if not self._folder.memory.filtered:
            differing |= set(filter(self._needs_filter, self._ours.keys() - differing - blocked))
        # Logs go first: they bring the tombstones, and a result file with no log passes for done.
        logs = {name for name in differing - blocked if name.endswith(".jsonl")}
        with ThreadPoolExecutor(_THREADS) as threads:
            for names in (logs, differing - blocked - logs):
                list(threads.map(self._merge_each, _by_spelling(names)))
        self._folder.memory.filtered = True

    def _needs_filter(self, name: str) -> bool:
        if not name.endswith(".jsonl"):
            return False
        with (self._folder.root / name).open("rb") as file:
            return any(redacted_line(line, self._redact) != line for line in file)

    def _merge_each(self, names: Iterable[str]) -> None:
        for name in names:
            try:
                self._merge(name)
            except (Damaged, Unmergeable) as error:
                self._note(name, ON_BRANCH if name in self._theirs else HERE, str(error))
            except OSError as error:
                if error.errno not in _BAD_NAME:
                    raise
                self._note(name, ON_BRANCH, f"cannot be written here ({error.strerror})")

    def _name_stray(self, name: str, side: str) -> None:
        if ".damaged" in name:
            self._note(name, side, "damaged, and set aside")
        elif name.endswith((".json", ".jsonl")):
            self._note(name, side, "not a regular file in asv's layout")

    def _note(self, name: str, side: str, reason: str) -> None:
        self._outcome.problems[as_text(name), side] = as_text(reason)

    def _merge(self, name: str) -> None:
        path = self._folder.root / name
        limit = None if name.endswith(".jsonl") else MAX_BYTES + 1
        # Not by the list of files: where names ignore case, another spelling may be there.
        copies: dict[str, bytes] = {}
        with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
            size = path.stat().st_size
            copies[HERE] = file.read(min(size, limit or size))
        if blob := self._theirs.get(name):
            copies[ON_BRANCH] = self._blobs.read(blob, limit)

        if name.endswith(".jsonl"):
            logs = {side: Lines.parse(data) for side, data in copies.items()}
            good = {side for side, lines in logs.items() if not lines.damaged}
            for side in logs.keys() - good:
                self._note(name, side, f"line {logs[side].damaged[0]} is cut short, or no entry")
            merged = merge_logs(logs.values(), self._redact)
            self._settle(name, copies, good, merged)
            if ON_BRANCH in logs and is_contested(logs[ON_BRANCH], logs.get(HERE), merged):
                self.changes.pop(name, None)
        elif is_listing(name):
            self._merge_listing(name, copies)
        elif results := self._parsed(name, copies, StoredResults.parse):
            self._settle(name, copies, results, self._results(path, results))

    def _parsed[T](self, name: str, copies: Copies, parse: Callable[[bytes], T]) -> dict[str, T]:
        good = {}
        for side, data in copies.items():
            try:
                good[side] = parse(data)
            except Damaged as error:
                self._note(name, side, str(error))
        return good

    def _merge_listing(self, name: str, copies: Copies) -> None:
        listings = self._parsed(name, copies, lambda data: parse_listing(Path(name).name, data))
        if not listings:
            return
        for side, listing in listings.items():
            if listing.problems:
                self._note(name, side, "; ".join(listing.problems.values()))
        base = {}
        if blob := self._folder.memory.listings.get(os.fsencode(name)):
            with contextlib.suppress(GitError, Damaged):
                base = parse_object(self._blobs.read(blob, MAX_BYTES + 1))
        ours, theirs = (listings[s].entries if s in listings else {} for s in (HERE, ON_BRANCH))
        merged = merge_listings(ours, theirs, base)
        good = [s for s in (ON_BRANCH, HERE) if s in listings and not listings[s].problems]
        whole = (copies[side] for side in good if listings[side].entries == merged)
        data = next(whole, None) or json.dumps(merged, indent=4, sort_keys=True).encode()
        self._settle(name, copies, good, data)

    def _results(self, path: Path, good: Mapping[str, StoredResults]) -> bytes | None:
        copies = list(good.values())
        tombstones = self._tombstones(path, copies[0])
        merged = merge_results(copies, tombstones)
        ours = good.get(HERE)
        if not ours or not merged or merged == ours.data:
            return merged
        # The branch's history keeps the values that lose there. Ours may be nowhere else.
        left = ours.left_by(tombstones)
        if left and set(left.values()) - set(StoredResults.parse(merged).whole.values()):
            kept = path.with_name(f".{path.stem}.{zlib.crc32(ours.data):08x}.old")
            write_atomically(kept, ours.data)
        return merged

    def _tombstones(self, path: Path, results: StoredResults) -> list[Tombstone]:
        """A renamed file's tombstones are in the log that its content names."""
        machine = str(results.content["params"].get("machine", path.parent.name))
        log = log_path(Path(), machine, *map(as_text, results.subject)).as_posix()
        if not (self._ours.get(log) or self._theirs.get(log)) or not travels(log):
            return []
        data = (self._folder.root / log).read_bytes()
        if b'"removal"' not in data:
            return []
        parts = parts_of(self._folder.root / log)
        return Lines.parse(b"\n".join(map(Path.read_bytes, parts))).tombstones()

    def _filtered(self, file_name: str, data: bytes) -> bytes:
        content = json.loads(data.decode("utf-8-sig"))
        filtered = redacted_file(file_name, content, self._redact)
        return data if filtered == content else json.dumps(filtered, sort_keys=True).encode()

    def _settle(
        self, name: str, copies: Copies, good: Container[str], merged: bytes | None
    ) -> None:
        path = self._folder.root / name
        if merged and merged != copies.get(ON_BRANCH) and name.endswith(".json"):
            merged = self._filtered(path.name, merged)
        if merged != copies.get(HERE):
            if HERE in copies and HERE not in good:
                kept = as_text(path.rename(aside_of(path)).name)
                self._outcome.problems[as_text(name), HERE] += f"; kept as {kept}"
            if merged is None:
                path.unlink(missing_ok=True)
            else:
                write_atomically(path, merged)
            self._outcome.received.add(name)
        if merged != copies.get(ON_BRANCH):
            self.changes[name] = None if merged is None else path


def _by_spelling(names: Iterable[str]) -> Iterable[list[str]]:
    """Group the names that a Mac takes for one file, so that no two threads write it."""
    groups: dict[str, list[str]] = {}
    for name in sorted(names):
        groups.setdefault(unicodedata.normalize("NFD", name).casefold(), []).append(name)
    return groups.values()
