"""A run in progress. It is appended to as the run goes, and then moves into the log."""

import contextlib
import fcntl
import os
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Self

import msgspec

from flopwatch.core.records import CaseResult
from flopwatch.core.redaction import redactor
from flopwatch.store import log
from flopwatch.store.entries import Run
from flopwatch.store.result_writer import Extras, write_results

_SUFFIX = ".journal"


class _Line(msgspec.Struct, omit_defaults=True):
    """A `run` stands for all before it, and a `case` for its earlier results."""

    run: Run | None = None
    extras: Extras | None = None
    case: CaseResult | None = None


_LINES = msgspec.json.Decoder(_Line)


class Journal:
    """However the block ends, what was added is stored. After a kill, the next command does it."""

    def __init__(self, results_dir: Path | None, run: Run, extras: Extras) -> None:
        """Without a folder, nothing is stored."""
        self.run = msgspec.structs.replace(run, finished=False)
        self._results_dir = results_dir
        self._redact = redactor()
        if results_dir is None:
            self._file = Path(os.devnull).open("wb", buffering=0)  # noqa: SIM115
            return
        path = log.log_path(results_dir, run.machine, run.environment, run.commit)
        self.run = msgspec.structs.replace(self.run, started=log.next_time(path))
        self._path = path.with_name(f".{run.id}{_SUFFIX}")
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._file = self._path.open("xb", buffering=0)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._write(_Line(self.run, extras))

    def _write(self, line: _Line) -> None:
        data = memoryview(log.encoded(line) + b"\n")
        while data:  # a full disk first takes a part, and only then says so
            data = data[self._file.write(data) :]

    def add(self, case: CaseResult | None) -> None:
        if case:
            reason = case.reason and self._redact(case.reason)
            self._write(_Line(case=replace(case, reason=reason)))

    def finish(self, run: Run, extras: Extras) -> None:
        self._write(_Line(run, extras))

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        with self._file:
            if self._results_dir:
                _store(self._results_dir, self._path)


def _store(results_dir: Path, path: Path) -> None:
    """It may be cut short at any point, and done again."""
    run, extras = None, None
    cases: dict[str, CaseResult] = {}
    for data in path.read_bytes().splitlines():
        with contextlib.suppress(ValueError):  # a kill may have cut the last line short
            line = _LINES.decode(data)
            run, extras = line.run or run, line.extras or extras
            found = line.run.cases if line.run else [line.case] if line.case else []
            if line.run:
                cases.clear()
            cases.update({case.name: case for case in found})
    if run and extras and cases:
        run = msgspec.structs.replace(run, cases=tuple(cases.values()))
        log.append(results_dir, run)
        if run.purpose != "nightly":
            write_results(results_dir, run, extras)
    path.unlink()


def store_abandoned(results_dir: Path) -> None:
    """Store the runs that were killed. One that is going on holds a lock on its journal."""
    for path in sorted(results_dir.glob(f"*/.*{_SUFFIX}")):
        with contextlib.suppress(BlockingIOError, FileNotFoundError), path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _store(results_dir, path)
