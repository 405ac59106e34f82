"""Keep the luck of where compiled code lies in physical memory from favouring one side.

The page cache holds a library in the same pages for every process, and caches are indexed by
physical address. Two copies of one NumPy then differ by up to 2%, in every pair alike.
"""

import contextlib
import filecmp
import os
import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

_COMPILED = re.compile(r"\.(so|dylib)(\.[\d.]+)?$")


def _libraries(environment: Path) -> set[Path]:
    """List only what an installer has recorded, since those never write into an existing file."""
    folders = [str(folder) for folder in environment.glob("lib/python3*/site-packages")]
    files = (file for each in metadata.distributions(path=folders) for file in each.files or ())
    paths = (Path(str(file.locate())) for file in files if _COMPILED.search(file.name))
    return {p.relative_to(environment) for p in paths if p.is_file() and not p.is_symlink()}


def share_libraries(base: Path, head: Path) -> tuple[Path, ...]:
    """Make each library that two environments have in common one file. Return the others."""
    ours, theirs = _libraries(base), _libraries(head)
    shared = set()
    for name in ours & theirs:
        original, copy = base / name, head / name
        with contextlib.suppress(OSError):  # a file system may have no hard links
            if not original.samefile(copy) and filecmp.cmp(original, copy, shallow=False):
                link = copy.with_name(f".{copy.name}.{os.getpid()}")
                link.hardlink_to(original)
                link.replace(copy)
            if original.samefile(copy):
                shared.add(name)
    return (*(base / name for name in ours - shared), *(head / name for name in theirs - shared))


def move_in_memory(libraries: Iterable[Path]) -> None:
    """Drop files from the page cache, so that the next process reads them into other pages."""
    for path in libraries if hasattr(os, "posix_fadvise") else ():
        with path.open("rb") as file:
            os.fdatasync(file.fileno())  # pages that are not yet on disk would stay
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
