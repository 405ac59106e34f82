"""Check a commit out for a build, with its submodules."""

import contextlib
import shutil
from pathlib import Path

from flopwatch.core.git import GitError, commit_named, git, submodules

# A submodule may name a folder, as asv allows. Nobody is there to give a password.
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0"}
_LOCAL_URLS = "-c", "protocol.file.allow=always"


def checked_out(folder: Path) -> str | None:
    """Return the commit that a folder holds. The repository around it does not count."""
    return commit_named(folder, "HEAD") if (folder / ".git").exists() else None


def check_out(source: Path, commit: str, target: Path) -> None:
    """Leave nothing in `target` but that commit of `source`.

    A submodule comes from the user's own copy if that has its commit, which may not be pushed.
    """
    if checked_out(target):
        # A kill may have left a lock, or its objects may have been another repository's.
        with contextlib.suppress(GitError):
            _switch(source, commit, target)
            return
    if target.exists():
        shutil.rmtree(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    git(target.parent, "clone", "--quiet", "--shared", "--no-checkout", str(source), str(target))
    _switch(source, commit, target)


def _switch(source: Path, commit: str, target: Path) -> None:
    if not commit_named(target, commit):  # a shallow clone lends no objects
        git(target, "fetch", "--quiet", "--update-shallow", str(source), commit)
    git(target, "checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit)
    git(target, "clean", "-ffdxq")
    for path, pinned in submodules(target, commit).items():
        if checked_out(source / path) and commit_named(source / path, pinned):
            check_out(source / path, pinned, target / path)
            if (target / ".gitmodules").exists():  # builds ask git whether it is initialized
                git(target, "submodule", "--quiet", "init", "--", path)
        else:
            shutil.rmtree(target / path)  # it may be a clone of the user's copy
            update = "submodule", "update", "--quiet", "--init", "--recursive", "--force"
            git(target, *_LOCAL_URLS, *update, "--", path, env=_UNATTENDED)
