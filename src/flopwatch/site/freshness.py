"""Publish only if the site, or something that it is made from, has changed since the last time."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from flopwatch.core.console import notice
from flopwatch.core.files import signature, write_atomically
from flopwatch.core.git import GitError, git
from flopwatch.core.settings import SITE_URL, Project
lazy from flopwatch.site.build import build_project

_PACKAGE = Path(__file__).parents[1]
# Tags and branches; the commit of a detached HEAD; commits that were fetched by hash or by depth.
_GIT_STATE = "for-each-ref", "rev-parse HEAD", "count-objects -v"


def refresh_site(project: Project) -> Path:
    """Do as `publish_project` does, or just repeat what it said if it would change nothing."""
    stamp = project.env_dir / "flopwatch-site.stamp"
    settings = project, os.environ.get(SITE_URL)
    sources = _digest(settings, *_files(project.results_dir), *_files(_PACKAGE), *_git(project))

    def state() -> str:
        return _digest(sources, *_files(project.html_dir))

    known, _, said = (stamp.read_bytes() if stamp.exists() else b"").partition(b"\n")
    if known != state().encode():
        said = build_project(project).encode()
        write_atomically(stamp, b"%s\n%s" % (state().encode(), said))
    notice(said.decode())
    return project.html_dir / "index.html"


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _files(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[str]:
    """Follow links, as the history's reader does."""
    if not folder.is_dir() or (real := folder.resolve()) in above:
        return
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name not in (".git", "__pycache__"):
            yield path.name
            with suppress(OSError):
                yield from (
                    _files(path, above | {real}) if path.is_dir() else [signature(path.stat())]
                )


def _git(project: Project) -> Iterator[str]:
    if repo := project.local_repo:
        for command in _GIT_STATE:
            with suppress(GitError):
                yield git(repo, *command.split())
