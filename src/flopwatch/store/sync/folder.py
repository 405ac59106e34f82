"""The local side of a sync: which files travel, and their hashes as git would give them."""

import hashlib
import os
import time
from pathlib import Path

import msgspec

from flopwatch.core.files import signature, write_atomically
from flopwatch.store.listings import BENCHMARKS, MACHINE

# A file that changes twice within one tick of the file system's clock looks unchanged.
_SETTLED_NS = 2 * 10**9


class Memory(msgspec.Struct):
    """What one sync leaves for the next. Without it, this runner's listings win.

    `hashes` is keyed by a file's signature. `listings` has the hash that each
    benchmarks.json and machine.json had on the branch. `filtered` says that the logs which both
    sides had were searched for secrets.
    """

    hashes: dict[str, str] = {}
    listings: dict[bytes, str] = {}
    filtered: bool = False


def travels(name: str) -> bool:
    """Allow only asv's own layout, so that no name leads out of the results folder."""
    parts = name.split("/")
    in_machine = len(parts) == 2 and name.endswith((".json", ".jsonl"))
    hidden = any(not part or part.startswith(".") for part in parts)
    return (in_machine or name == BENCHMARKS) and not hidden


def is_listing(name: str) -> bool:
    return name == BENCHMARKS or name.endswith(f"/{MACHINE}")


class Folder:
    def __init__(self, root: Path, memory_file: Path, algorithm: str) -> None:
        self.root = root
        self._memory_file, self._algorithm = memory_file, algorithm
        try:
            self.memory = msgspec.json.decode(memory_file.read_bytes(), type=Memory)
        except FileNotFoundError, ValueError:
            self.memory = Memory()

    def remember(self) -> None:
        write_atomically(self._memory_file, msgspec.json.encode(self.memory))

    def files(self) -> dict[str, str | None]:
        """Return each file's hash by its name, and None if it does not travel or cannot be read."""
        known, self.memory.hashes = self.memory.hashes, {}
        found: dict[str, str | None] = {}
        for item in os.scandir(self.root) if self.root.exists() else ():
            if item.is_dir() and not item.name.startswith("."):
                inside = [(f"{item.name}/{each.name}", each) for each in os.scandir(item)]
            else:
                inside = [(item.name, item)]
            for name, each in inside:
                try:
                    usable = travels(name) and each.is_file()
                    found[name] = self._hash(each, known) if usable else None
                except OSError:
                    found[name] = None
        return found

    def _hash(self, item: os.DirEntry[str], known: dict[str, str]) -> str:
        stat = item.stat()
        key = signature(stat)
        if (blob := known.get(key)) is None:
            start = hashlib.new(self._algorithm, b"blob %d\0" % stat.st_size)
            with Path(item).open("rb") as file:
                blob = hashlib.file_digest(file, lambda: start).hexdigest()
        if time.time_ns() - stat.st_ctime_ns > _SETTLED_NS:
            self.memory.hashes[key] = blob
        return blob
