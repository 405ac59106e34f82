"""Keep the folders that a command fills out of `git status`."""

import contextlib
import os
import re
from pathlib import Path

from flopwatch.core.files import write_atomically
from flopwatch.core.git import GitError, git, git_bytes, top_of
from flopwatch.core.settings import Project

_MARK = b"# written by flopwatch\n"
_ENTRY = re.compile(re.escape(_MARK) + rb"(.*)\n")


def hide_outputs(project: Project, *folders: Path) -> None:
    """List them in git's own `info/exclude`, for as long as nothing in them is committed.

    Results that were there before are their owner's to commit or to ignore.
    """
    with contextlib.suppress(GitError, OSError):
        top = top_of(project.config.parent)
        file = top / git(top, "rev-parse", "--git-path", "info/exclude")
        text = file.read_bytes() if file.exists() else b""
        known = (re.sub(rb"\\(.)", rb"\1", entry).strip(b"/") for entry in _ENTRY.findall(text))
        mirror = [] if project.repo else [project.config.parent / project.name]  # of a URL
        paths = [folder.resolve() for folder in (*folders, *mirror) if _is_ours(project, folder)]
        inside = (path.relative_to(top) for path in paths if top in path.parents)
        new = [name for name in inside if not _is_ignored(top, name)]
        names = dict.fromkeys([*map(Path, map(os.fsdecode, known)), *new])
        entries = b"".join(_entry(name) for name in names if not _is_tracked(top, name))
        if entries != b"".join(found[0] for found in _ENTRY.finditer(text)):
            theirs = _ENTRY.sub(b"", text)
            write_atomically(file, theirs + b"\n" * (theirs[-1:] not in b"\n") + entries)


def _is_ours(project: Project, folder: Path) -> bool:
    return folder != project.results_dir or not folder.exists()


def _entry(name: Path) -> bytes:
    return _MARK + b"/" + re.sub(rb"[*?[\\]", rb"\\\g<0>", os.fsencode(name)) + b"/\n"


def _is_tracked(top: Path, name: Path) -> bool:
    return bool(git_bytes(top, "ls-files", "--", f":(literal){name}"))


def _is_ignored(top: Path, name: Path) -> bool:
    with contextlib.suppress(GitError):
        return bool(git_bytes(top, "check-ignore", "--", f"./{name}/"))
    return False
