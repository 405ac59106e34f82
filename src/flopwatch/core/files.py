"""Replace a file safely, and tell whether one has changed."""

import contextlib
import filecmp
import os
from pathlib import Path


def signature(stat: os.stat_result) -> str:
    """Return a text that changes when the file does."""
    return f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def write_atomically(path: Path, data: bytes) -> None:
    """A kill or a full disk leaves the earlier file whole."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    # asv takes every *.json in a machine's folder for a result, so the draft ends otherwise.
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def link_if_equal(original: Path, copy: Path) -> bool:
    """Make two files one if their bytes are the same. Return whether they are one now."""
    with contextlib.suppress(OSError):  # a file system may have no hard links
        if not original.samefile(copy) and filecmp.cmp(original, copy, shallow=False):
            link = copy.with_name(f".{copy.name}.{os.getpid()}")
            link.hardlink_to(original)
            link.replace(copy)
        return original.samefile(copy)
    return False
