"""Go through a results folder, and keep every run, entry and reason for leaving something out."""

import os
from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from flopwatch.core.redaction import redactor
from flopwatch.store.catalog import Catalog
from flopwatch.store.entries import Note
from flopwatch.store.file_runs import run_of_file
from flopwatch.store.history import LeftOut, Runner, StoredRun
from flopwatch.store.listings import BENCHMARKS, MACHINE, Listing
from flopwatch.store.log import entries_of
from flopwatch.store.log_runs import DECODER, LoggedRun, LogRuns
from flopwatch.store.order import Stamp
from flopwatch.store.redacted import redacted
from flopwatch.store.result_file import read_result
from flopwatch.store.stored_json import Damaged, as_text, read_object


class Folder:
    """`runs` and their `stamps` are by runner and commit. `notes` are the log's other entries.

    Their text is filtered, since it may have been stored as it was printed.
    """

    def __init__(
        self, root: Path, commits: Container[str] | None, prefixes: Container[str] | None = None
    ) -> None:
        self.catalog = Catalog()
        self.runs: dict[tuple[Runner, str], list[StoredRun]] = defaultdict(list)
        self.stamps: dict[tuple[Runner, str], list[Stamp]] = defaultdict(list)
        self.notes: list[Note] = []
        self.left_out: list[LeftOut] = []
        self.files = self.logs = 0
        self._root = root
        self._commits, self._prefixes = commits, prefixes
        self._redact = redactor()
        self._log_runs = LogRuns(self.catalog, self._redact)
        self._entry_ids: set[str] = set()
        self._skips: dict[tuple[Runner, bool], Mapping[str, str]] = {}
        self._visited: set[Path] = set()
        self._visit(root)

    def _visit(self, folder: Path) -> None:
        if folder.resolve() in self._visited:  # a link leads back to it
            return
        self._visited.add(folder.resolve())
        machine = folder.name
        # machine.json comes first, for the results that do not name their machine.
        for item in sorted(os.scandir(folder), key=lambda i: (i.name != MACHINE, i.name)):
            if not (self._prefixes is None or item.name[:8] in self._prefixes or item.is_dir()):
                continue
            path = Path(item.path)
            if item.name.startswith(".") and path.suffix not in (".json", ".jsonl"):
                continue
            leave_out = self._complaints(path)
            try:
                if item.is_dir():
                    self._visit(path)
                elif not item.is_file():
                    leave_out("not a regular file")
                elif item.name == MACHINE:
                    machine = _listing(path, leave_out).get("machine") or machine
                elif item.name == BENCHMARKS:
                    self.catalog.describe(_listing(path, leave_out))
                elif path.suffix == ".json":
                    self._read_result(path, machine, leave_out)
                elif path.suffix == ".jsonl":
                    self._read_log(path, leave_out)
                else:
                    leave_out("not a result file")
            except Damaged as error:
                leave_out(str(error))
            except OSError as error:
                leave_out(f"cannot be read ({error.strerror})")

    def _complaints(self, path: Path) -> Callable[[str], None]:
        def leave_out(reason: str) -> None:
            name = as_text(path.relative_to(self._root))
            self.left_out.append(LeftOut(name, self._redact(as_text(reason))))

        return leave_out

    def _wanted(self, commit: str) -> bool:
        return self._commits is None or commit in self._commits

    def _read_result(self, path: Path, machine: str, leave_out: Callable[[str], None]) -> None:
        file = read_result(path)
        if self._wanted(file.commit_hash):
            machine = str(file.params.get("machine") or machine)
            self._add(run_of_file(file, machine, self.catalog, self._redact, leave_out))
            self.files += 1

    def _read_log(self, path: Path, leave_out: Callable[[str], None]) -> None:
        used = False
        for entry in entries_of(path, DECODER, leave_out):
            if entry.id in self._entry_ids or not self._wanted(entry.commit):
                continue
            self._entry_ids.add(entry.id)
            used = True
            if isinstance(entry, LoggedRun):
                run = self._log_runs.run_of(entry, leave_out)
                self._add(run)
                self.stamps[run.runner, run.commit].append(Stamp.of(entry))
            else:
                self.notes.append(redacted(entry, self._redact))
        self.logs += used

    def _add(self, run: StoredRun) -> None:
        # Nearly every run skips the same hundreds of cases, so they share one table of reasons.
        last = self._skips.get((run.runner, run.logged), {})
        if run.skipped and run.skipped == last:
            run = replace(run, skipped=last)
        self._skips[run.runner, run.logged] = run.skipped
        self.runs[run.runner, run.commit].append(run)


def _listing(path: Path, leave_out: Callable[[str], None]) -> Mapping[str, Any]:
    """A wrong entry is left empty: its benchmark is still in the suite."""
    listing = Listing.of(path.name, read_object(path))
    for problem in listing.problems.values():
        leave_out(problem)
    return {**listing.entries, **{key: {} for key in listing.problems}}
