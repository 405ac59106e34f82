"""Keep the luck of where compiled code lies in physical memory from favouring one side.

The page cache holds a library in the same pages for every process, and caches are indexed by
physical address. Two copies of one NumPy then differ by up to 2%, in every pair alike.
"""

import os
import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from flopwatch.core.files import link_if_equal

COMPILED = re.compile(r"\.(so|dylib)(\.[\d.]+)?$")


def libraries_in(environment: Path) -> set[Path]:
    """List only what an installer has recorded, since those never write into an existing file."""
    folders = [str(folder) for folder in environment.glob("lib/python3*/site-packages")]
    files = (file for each in metadata.distributions(path=folders) for file in each.files or ())
    paths = (Path(str(file.locate())) for file in files if COMPILED.search(file.name))
    return {path for path in paths if path.is_file() and not path.is_symlink()}


def share_libraries(base: Path, head: Path) -> tuple[Path, ...]:
    """Make each library that two environments have in common one file. Return the others."""
    ours, theirs = ({p.relative_to(side) for p in libraries_in(side)} for side in (base, head))
    shared = {name for name in ours & theirs if link_if_equal(base / name, head / name)}
    return (*(base / name for name in ours - shared), *(head / name for name in theirs - shared))


def move_in_memory(libraries: Iterable[Path]) -> None:
    """Drop files from the page cache, so that the next process reads them into other pages."""
    for path in libraries if hasattr(os, "posix_fadvise") else ():
        with path.open("rb") as file:
            os.fdatasync(file.fileno())  # pages that are not yet on disk would stay
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
