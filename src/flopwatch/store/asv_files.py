"""Read and write asv's JSON files so that nothing stored is ever lost."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from flopwatch.core.console import notice
from flopwatch.core.files import write_atomically
from flopwatch.core.redaction import redactor
from flopwatch.store.listings import VERSIONS
from flopwatch.store.mending import mended_listing, mended_results
from flopwatch.store.merge import aside_of
from flopwatch.store.redacted import redacted_file
from flopwatch.store.result_file import VERSION
from flopwatch.store.stored_json import Damaged, read_object

warn_once = functools.cache(notice)


def keep_aside(path: Path, problem: str) -> None:
    write_atomically(kept := aside_of(path), path.read_bytes())
    notice(f"{path}: {problem}; kept as it was in {kept.name}")


def other_version(path: Path, version: int) -> str:
    return f"{path} is not in version {version} of asv's format; `asv update` converts an older one"


def write_json(path: Path, content: Any, *, compact: bool = False) -> None:
    if isinstance(content, dict):
        content = redacted_file(path.name, content, redactor())
    text = json.dumps(content) if compact else json.dumps(content, indent=4, sort_keys=True)
    write_atomically(path, text.encode())


def replace_json(path: Path, content: Any, *, compact: bool = False) -> None:
    """Write in the place of a file. If any of that could not be read, a copy of it is kept."""
    problems: list[str] = []
    try:
        if isinstance(content, dict) and path.exists():
            read_json(path, problems.append)
    except Damaged as reason:
        problems.append(str(reason))
    if problems:
        keep_aside(path, problems[0])
    write_json(path, content, compact=compact)


def read_json(path: Path, complain: Callable[[str], None]) -> dict[str, Any]:
    """Leave out what asv would crash on. Raise Damaged if nothing of a needed file can be used."""
    try:
        content = read_object(path)
    except Damaged as reason:
        if path.name not in VERSIONS:  # these are written anew in the next run
            raise
        complain(str(reason))
        content = {}
    if path.name in VERSIONS:
        return mended_listing(path, content, complain)
    is_result = content.get("version") == VERSION
    return mended_results(content, complain) if is_result else content
