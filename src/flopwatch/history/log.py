"""The run log: an append-only JSON Lines file beside each of asv's result files."""

import codecs
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import msgspec

from flopwatch.history.entries import FORMAT, AnyEntry

_DECODER: msgspec.json.Decoder[AnyEntry] = msgspec.json.Decoder(AnyEntry)


@dataclass(frozen=True)
class Log:
    """A log's entries in order of time, and why any other line was left out."""

    entries: tuple[AnyEntry, ...]
    problems: tuple[str, ...]


def log_path(results_dir: Path, machine: str, environment: str, commit: str) -> Path:
    if len(environment) >= 128:  # asv shortens the name of its own file in the same way
        environment = "env-" + hashlib.md5(environment.encode()).hexdigest()
    return results_dir / machine / f"{commit[:8]}-{environment}.jsonl"


def append(results_dir: Path, entry: AnyEntry) -> None:
    path = log_path(results_dir, entry.machine, entry.environment, entry.commit)
    append_line(path, msgspec.json.encode(_without_blanks(msgspec.to_builtins(entry))))


def append_line(path: Path, line: bytes) -> None:
    """Add a line. One that an earlier kill cut short does not swallow it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        size = file.tell()
        torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" * torn + line + b"\n")
        file.flush()
        os.fsync(file.fileno())


def parse_line(line: bytes) -> AnyEntry:
    """Raise ValueError, with the reason, if the line is not an entry that we can read."""
    try:
        entry = _DECODER.decode(line)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if entry.format > FORMAT:
        raise ValueError(f"format {entry.format} needs a newer flopwatch")
    return entry


def parse(data: bytes) -> Log:
    entries: dict[str, AnyEntry] = {}
    problems = []
    for number, line in enumerate(data.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        if not line.strip():
            continue
        try:
            entry = parse_line(line)
        except ValueError as error:
            problems.append(f"line {number}: {error}")
        else:
            entries[entry.id] = entry
    return Log(tuple(sorted(entries.values(), key=lambda e: (e.time, e.id))), tuple(problems))


def read(path: Path) -> Log:
    return parse(path.read_bytes() if path.exists() else b"")


def _without_blanks(value: object) -> object:
    """Drop the fields that are at their empty default: they are half of a run's bytes."""
    if isinstance(value, dict):
        return {k: _without_blanks(v) for k, v in value.items() if v not in (None, {})}
    if isinstance(value, list | tuple):
        return [_without_blanks(item) for item in value]
    return value
