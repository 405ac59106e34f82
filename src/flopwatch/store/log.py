"""The run log: append-only JSON Lines beside each of asv's result files, in parts."""

import codecs
import hashlib
import itertools
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from flopwatch.core.records import Work
from flopwatch.core.redaction import redactor
from flopwatch.store.entries import FORMAT, AnyEntry, Entry, Removal, Run, now
from flopwatch.store.order import Stamp, latest_time, stamps_in
from flopwatch.store.redacted import redacted
from flopwatch.store.stored_json import MAX_BYTES, TOO_LARGE, as_text

_FULL = 4 << 20  # bytes


DECODER: msgspec.json.Decoder[AnyEntry] = msgspec.json.Decoder(AnyEntry)


@dataclass(frozen=True)
class Log:
    """A log's entries in order of time, and why any other line was left out."""

    entries: tuple[AnyEntry, ...]
    problems: tuple[str, ...]


def log_path(results_dir: Path, machine: str, environment: str, commit: str) -> Path:
    return results_dir / machine / f"{commit[:8]}-{name_in_files(environment)}.jsonl"


def name_in_files(environment: str) -> str:
    """asv shortens the name of its own file in the same way."""
    if len(environment) >= 128:
        return "env-" + hashlib.md5(environment.encode()).hexdigest()
    return environment


def parts_of(path: Path) -> list[Path]:
    """Return the files of a log that exist."""
    later = itertools.takewhile(Path.exists, (_part(path, n) for n in itertools.count(2)))
    return [*filter(Path.exists, [path]), *later]


def _part(path: Path, number: int) -> Path:
    return path.with_name(f"{path.stem}~{number}.jsonl")


def _part_for(path: Path, entry: AnyEntry) -> Path:
    """A commit may be run every night for years, and a host may refuse a large file."""
    full = path.exists() and path.stat().st_size > _FULL
    if not (isinstance(entry, Run) and (full or entry.purpose == "nightly")):
        return path
    return next(itertools.filterfalse(Path.exists, (_part(path, n) for n in itertools.count(2))))


def next_time(path: Path) -> int:
    """Return the time now, or else one just after all that a log and its result file hold."""
    return max(now(), latest_time(_stamps(path), path.with_suffix(".json")) + 1)


def _stamps(path: Path) -> list[Stamp]:
    lines = (line for part in parts_of(path) for line in _lines(part))
    return list(stamps_in(line.removeprefix(codecs.BOM_UTF8) for line in lines))


def append(results_dir: Path, entry: AnyEntry) -> None:
    """Filter an entry's text, date it after all that its commit has, and add it to the log."""
    path = log_path(results_dir, entry.machine, entry.environment, entry.commit)
    if all(stamp.id != entry.id for stamp in _stamps(path)):
        filtered = redacted(entry, redactor())
        write(results_dir, msgspec.structs.replace(filtered, time=next_time(path)))


def append_removal(results_dir: Path, removal: Removal, result_file: Path) -> None:
    """Date it by what it removes. This machine's clock could put it after a run yet to come."""
    stamps = _stamps(log_path(results_dir, removal.machine, removal.environment, removal.commit))
    time, seen = latest_time(stamps, result_file) + 1, tuple(stamp.id for stamp in stamps)
    write(results_dir, msgspec.structs.replace(removal, time=time, seen=seen))


def write(results_dir: Path, entry: AnyEntry) -> None:
    """Add an entry as it is."""
    path = log_path(results_dir, entry.machine, entry.environment, entry.commit)
    if not isinstance(entry, Run) and path.exists() and not path.stat().st_size:
        entry = msgspec.structs.replace(entry, after_kill=True)
    append_line(_part_for(path, entry), encoded(entry))


def encoded(record: object) -> bytes:
    return msgspec.json.encode(_without_blanks(msgspec.to_builtins(record)))


def append_line(path: Path, line: bytes) -> None:
    """Add a line. One that an earlier kill cut short does not swallow it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        size = file.tell()
        torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" * torn + line + b"\n")
        file.flush()
        os.fsync(file.fileno())


def parse_line[E: Entry](line: bytes, decoder: msgspec.json.Decoder[E]) -> E:
    """Raise ValueError, with the reason, if the line is not an entry that we can read."""
    if len(line) > MAX_BYTES:
        raise ValueError(TOO_LARGE)
    try:
        entry = _decode(line.removeprefix(codecs.BOM_UTF8), decoder)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if entry.format > FORMAT:
        raise ValueError(f"format {entry.format} needs a newer flopwatch")
    return entry


def _decode[E: Entry](line: bytes, decoder: msgspec.json.Decoder[E]) -> E:
    try:
        return decoder.decode(line)
    except msgspec.ValidationError as error:
        try:
            content = msgspec.json.decode(line)
            for case in content["cases"]:
                _mend_numbers(case)
        except TypeError, KeyError, AttributeError:
            raise error from None
        return decoder.decode(msgspec.json.encode(content))


def _mend_numbers(case: dict[str, Any]) -> None:
    """Logs of format 1 may hold a fraction as an amount of work, and null for NaN."""
    if work := case.get("work"):
        case["work"] = Work(work.get("flops"), work.get("bytes"))
    case["facts"] = {k: v for k, v in case.get("facts", {}).items() if type(v) in (int, float)}


def entries_of[E: Entry](
    path: Path, decoder: msgspec.json.Decoder[E], leave_out: Callable[[str], object]
) -> Iterator[E]:
    """Read a line at a time.

    Most of a log is its cases, so a decoder that asks for less of them saves most of the time.
    """
    for number, line in enumerate(_lines(path), 1):
        try:
            if line.removeprefix(codecs.BOM_UTF8).lstrip():
                yield parse_line(line, decoder)
        except ValueError as error:
            leave_out(f"line {number}: {error}")


def _lines(path: Path) -> Iterator[bytes]:
    """Of a line beyond the limit, only the start is held."""
    with path.open("rb", buffering=2**20) as file:
        while line := file.readline(MAX_BYTES + 1):
            yield line
            while line and not line.endswith(b"\n"):
                line = file.readline(2**20)


def read(path: Path) -> Log:
    problems: list[str] = []
    found = (
        entry for part in parts_of(path) for entry in entries_of(part, DECODER, problems.append)
    )
    entries = {entry.id: entry for entry in found}
    return Log(tuple(sorted(entries.values(), key=lambda e: (e.time, e.id))), tuple(problems))


def _without_blanks(value: object) -> object:
    """Drop the fields that are at their empty default: they are half of a run's bytes."""
    if isinstance(value, dict):
        return {k: _without_blanks(v) for k, v in value.items() if not _is_blank(v)}
    if isinstance(value, list | tuple):
        return [_without_blanks(item) for item in value]
    return as_text(value) if isinstance(value, str) else value


def _is_blank(value: object) -> bool:
    """JSON would spell NaN and infinity as null."""
    return not math.isfinite(value) if isinstance(value, float) else value in (None, {})
