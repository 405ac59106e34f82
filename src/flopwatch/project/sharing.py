"""Let environments share the files of the libraries that they have in common, by hard links.

An installer replaces a file and never writes into it, so an upgrade in one leaves the others alone.
"""

import csv
from collections.abc import Collection
from pathlib import Path

from packaging.utils import canonicalize_name

from flopwatch.core.files import link_if_equal

_LAST = "METADATA"  # once it is shared, so is the rest


def share_files(environment: Path, left_alone: Collection[str]) -> None:
    """Link to the other environments in the same folder. `left_alone` are packages."""
    for ours in environment.glob("lib/python3*/site-packages/*.dist-info"):
        name, marker = canonicalize_name(ours.name.partition("-")[0]), ours / _LAST
        if name in left_alone or not marker.is_file() or marker.stat().st_nlink > 1:
            continue
        copies = (other / ours.relative_to(environment) for other in environment.parent.iterdir())
        others = [copy for copy in copies if copy != ours and (copy / _LAST).is_file()]
        if others and (ours / "RECORD").is_file():
            _share(max(others, key=lambda copy: (copy / _LAST).stat().st_nlink), ours)


def _share(theirs: Path, ours: Path) -> None:
    with (ours / "RECORD").open(encoding="utf-8", newline="") as record:
        names = [row[0] for row in csv.reader(record) if row and not row[0].startswith("..")]
    for name in sorted(names, key=lambda name: name == f"{ours.name}/{_LAST}"):
        original, copy = theirs.parent / name, ours.parent / name
        if not name.endswith(".pyc") and not copy.is_symlink() and link_if_equal(original, copy):
            _share_bytecode(original, copy)


def _share_bytecode(original: Path, copy: Path) -> None:
    """Bytecode holds for a source of one date, which is now the original's."""
    if original.suffix == ".py":
        for compiled in original.with_name("__pycache__").glob(f"{original.stem}.*.pyc"):
            target = copy.with_name("__pycache__") / compiled.name
            if target.exists():
                target.unlink()
                target.hardlink_to(compiled)
