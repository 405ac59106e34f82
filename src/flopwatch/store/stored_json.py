"""Parse one of asv's JSON files, or say why it cannot be used."""

import json
from array import array
from itertools import accumulate
from pathlib import Path
from typing import Any

# Real result files have under 5 MiB and 6 levels.
MAX_BYTES = 128 * 2**20
MAX_DEPTH = 64
TOO_LARGE = f"larger than the limit of {MAX_BYTES >> 20} MiB"

YEAR_3000 = 32_503_680_000_000
_RISE_AND_FALL = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NO_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


class Damaged(Exception):
    """A stored file cannot be used. The message is the reason, without the file's name."""


def _check_limits(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise Damaged(TOO_LARGE)
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in data else data
    between_strings = unescaped.translate(_RISE_AND_FALL, _NO_STRUCTURE).split(b'"')[::2]
    if MAX_DEPTH + 1 in accumulate(array("b", b"".join(between_strings))):
        raise Damaged(f"nested deeper than the limit of {MAX_DEPTH} levels")


def parse_object(data: bytes) -> dict[str, Any]:
    """Accept what asv writes, bare NaN and Infinity included, and a BOM or CRLF from an editor."""
    _check_limits(data)
    try:
        value = json.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Damaged("not UTF-8 text") from None
    except ValueError as error:
        if not data.strip():
            raise Damaged("empty") from None
        if b"\n=======" in data:
            raise Damaged("holds git's conflict markers") from None
        raise Damaged(f"cut short, or not JSON ({error})") from None
    if not isinstance(value, dict):
        raise Damaged("holds null" if value is None else "not a JSON object")
    return value


def read_object(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            return parse_object(file.read(min(path.stat().st_size, MAX_BYTES) + 1))
    except OSError as error:
        raise Damaged(f"cannot be read ({error.strerror})") from None


def as_text(value: object) -> str:
    """Make stored text safe to write: JSON and file names can spell half a character."""
    return str(value).encode(errors="replace").decode()


def as_time(value: object) -> int:
    """Return milliseconds since 1970, or 0 for anything that is no such time."""
    return int(value) if isinstance(value, int | float) and 0 < value < YEAR_3000 else 0
