"""Carry a runner's results to the branch, by way of a job that has run no measured code.

That job has the write token. It takes the files as data, and only those of the one runner.
"""

import contextlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from flopwatch.commands.github.actions import git_variables
from flopwatch.commands.sync import branch_of, folder_of, sync
from flopwatch.core.files import write_atomically
from flopwatch.core.git import commit_named
from flopwatch.core.settings import Project
from flopwatch.store.listings import BENCHMARKS
from flopwatch.store.merge import changed_entries
from flopwatch.store.stored_json import MAX_BYTES, Damaged, as_text, parse_object
from flopwatch.store.sync.branch import FETCHED
from flopwatch.store.sync.exchange import HERE, Outcome
from flopwatch.store.sync.folder import travels

_LARGEST = min(MAX_BYTES, 95 * 10**6)  # GitHub refuses a push with a file of 100 MB


def _is_own(name: str, machine: str) -> bool:
    return travels(name) and (name == BENCHMARKS or name.startswith(f"{machine}/"))


def pack(project: Project, machine: str, target: Path) -> int:
    """Copy the files that the branch lacked when it was fetched, and count them.

    It waits for no other run, since a cancelled job has only minutes left.
    """
    branch = branch_of(project, "origin", {})
    theirs = branch.files(commit_named(branch.repo, FETCHED))
    ours = folder_of(project, branch).files()
    new = [
        n for n, blob in ours.items() if blob not in (None, theirs.get(n)) and _is_own(n, machine)
    ]
    files = {name: (project.results_dir / name).read_bytes() for name in new}
    if BENCHMARKS in files and (blob := theirs.get(BENCHMARKS)):
        with branch.blobs() as blobs, contextlib.suppress(Damaged):
            files[BENCHMARKS] = _news_in(files[BENCHMARKS], blobs.read(blob))
    for name, data in files.items():
        write_atomically(target / name, data)
    return len(files)


def _news_in(listing: bytes, fetched: bytes) -> bytes:
    """Each entry that `push` is given wins, and another runner may have changed the others."""
    ours, theirs = parse_object(listing), parse_object(fetched)
    return json.dumps(changed_entries(ours, theirs) | {"version": ours.get("version")}).encode()


def push(project: Project, machine: str, source: Path) -> Outcome:
    refused, taken = {}, set()
    with tempfile.TemporaryDirectory(prefix="flopwatch-") as scratch:
        for path in sorted(p for p in source.rglob("*") if p.is_symlink() or not p.is_dir()):
            name = path.relative_to(source).as_posix()
            if reason := _objection(path, name, machine):
                refused[as_text(name), HERE] = reason
            else:
                Path(scratch, name).parent.mkdir(exist_ok=True)
                shutil.copyfile(path, Path(scratch, name))
                taken.add(_subject(name))
        outcome = Outcome()
        if taken:
            here = replace(project, results_dir=Path(scratch))
            outcome = sync(
                here, "origin", git_variables(), push=True, wanted=lambda n: _subject(n) in taken
            )
    outcome.problems |= refused
    return outcome


def _subject(name: str) -> str:
    """A commit's result files and logs are merged together."""
    folder, _, file = name.rpartition("/")
    return f"{folder}/{file.partition('-')[0]}"


def _objection(path: Path, name: str, machine: str) -> str | None:
    if path.is_symlink() or not path.is_file() or not _is_own(name, machine):
        return f"not one of the results of {machine}"
    if path.stat().st_size > _LARGEST:
        return "too large"
    if name != BENCHMARKS and any(each != machine for each in _machines_in(path)):
        return f"it speaks for another machine than {machine}"
    return None


def _machines_in(path: Path) -> Iterator[object]:
    """What cannot be read names none, and the merge leaves it out."""
    data = path.read_bytes()
    for text in data.split(b"\n") if path.suffix == ".jsonl" else [data]:
        with contextlib.suppress(ValueError, RecursionError):
            content = json.loads(text)
            parts = (content, content.get("params")) if isinstance(content, dict) else ()
            yield from (p["machine"] for p in parts if isinstance(p, dict) and "machine" in p)
