"""Which parts of the stored files are free text, and so pass the filter.

Names of cases, machines and environments are not: they say which series a value belongs to.
"""

import base64
import functools
import marshal
import zlib
from typing import Any

import msgspec

from flopwatch.core.redaction import Redactor
from flopwatch.store.listings import BENCHMARKS
from flopwatch.store.stored_json import MAX_BYTES

_TEXTS = {"reason", "detail", "filters", "model", "driver", "function", "file"}
_TABLES = {"settings", "libraries"}
# asv names a `setup_cache` by its file's whole path if that is the suite's `__init__.py`.
_LISTED = "code", "pretty_source", "setup_cache_key"


class _Reason(msgspec.Struct, gc=False):
    reason: Any = None


class _Texts(msgspec.Struct):
    """All of a line that may hold text. It decodes far quicker than the whole."""

    reason: Any = None
    detail: Any = None
    filters: Any = None
    libraries: Any = None
    devices: Any = None
    cases: list[_Reason | str] = []


_TEXTS_OF_LINE = msgspec.json.Decoder(_Texts)


def redacted[T](record: T, redact: Redactor) -> T:
    """Filter a log's entry, or one of the records in it."""
    content = msgspec.to_builtins(record)
    filtered = _redacted_json(content, redact)
    return record if filtered == content else msgspec.convert(filtered, type(record))


def _redacted_json(value: Any, redact: Redactor, key: str = "") -> Any:
    """Do the same to its form as JSON, which may be of a kind that we do not know."""
    if isinstance(value, dict):
        if key in _TABLES:
            return value | redact.table({k: v for k, v in value.items() if isinstance(v, str)})
        if key in ("versions", "units"):
            return value
        return {k: _redacted_json(v, redact, k) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_redacted_json(item, redact, key) for item in value)
    return redact(value) if key in _TEXTS and isinstance(value, str) else value


def redacted_line(line: bytes, redact: Redactor) -> bytes:
    """A line with nothing to hide keeps its bytes."""
    try:
        texts = msgspec.structs.asdict(_TEXTS_OF_LINE.decode(line))
        reasons = {case.reason for case in texts["cases"] if isinstance(case, _Reason)}
        texts["cases"] = {"reason": list(reasons)}
        if _redacted_json(texts, redact) == texts:
            return line
    except ValueError, TypeError, RecursionError:
        pass  # not in our shape, so all of it is searched
    try:
        entry = msgspec.json.decode(line)
        filtered = _redacted_json(entry, redact)
    except ValueError, RecursionError:
        return line
    return line if filtered == entry else msgspec.json.encode(filtered)


def redacted_file(name: str, content: dict[str, Any], redact: Redactor) -> dict[str, Any]:
    """Filter one of asv's JSON files."""
    if name == BENCHMARKS:
        return {key: _redacted_benchmark(entry, redact) for key, entry in content.items()}
    return _redacted_results(content, redact) if "result_columns" in content else content


def _redacted_benchmark(entry: Any, redact: Redactor) -> Any:
    if not isinstance(entry, dict):
        return entry
    return entry | {key: redact(entry[key]) for key in _LISTED if isinstance(entry.get(key), str)}


def _redacted_results(content: dict[str, Any], redact: Redactor) -> dict[str, Any]:
    """Filter the names of the `setup_cache` durations, and the paths in the profiles."""
    content = dict(content)
    if isinstance(durations := content.get("durations"), dict):
        content["durations"] = {redact(name): each for name, each in durations.items()}
    if isinstance(columns := content["result_columns"], list) and "profile" in columns:
        at = columns.index("profile")
        content["results"] = {
            name: [*row[:at], _redacted_profile(row[at], redact), *row[at + 1 :]]
            if isinstance(row, list) and len(row) > at and isinstance(row[at], str)
            else row
            for name, row in content["results"].items()
        }
    return content


@functools.lru_cache(maxsize=256)  # a run saves its file many times
def _redacted_profile(text: str, redact: Redactor) -> str:
    def renamed(table: dict[Any, Any]) -> dict[Any, Any]:
        return {(redact(file), *rest): value for (file, *rest), value in table.items()}

    try:
        stats = marshal.loads(zlib.decompressobj().decompress(base64.b64decode(text), MAX_BYTES))
        filtered = renamed({key: (*row[:-1], renamed(row[-1])) for key, row in stats.items()})
    except ValueError, TypeError, AttributeError, LookupError, EOFError, zlib.error:
        return text
    if filtered == stats:
        return text
    return base64.b64encode(zlib.compress(marshal.dumps(filtered))).decode()
