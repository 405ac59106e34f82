"""Run git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from flopwatch.core.errors import UserError

SHALLOW = "this clone is shallow, so run `git fetch --unshallow`"
MERCURIAL = "this command needs git, and the repository is Mercurial's; asv's own commands work"


class GitError(UserError):
    """git failed. The message ends with what it printed."""


def leave_hook() -> None:
    """In a git hook, these would turn every command on our own clones to the user's index."""
    for name in ("DIR", "COMMON_DIR", "WORK_TREE", "INDEX_FILE", "PREFIX", "OBJECT_DIRECTORY"):
        os.environ.pop(f"GIT_{name}", None)


def git_bytes(
    repo: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> bytes:
    done = subprocess.run(
        ["git", "-C", str(repo), *args],
        input=stdin,
        capture_output=True,
        env={**os.environ, **(env or {})},
    )
    if done.returncode:
        command = args[2] if args[0] == "-c" else args[0]
        raise GitError(f"git {command} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def git(repo: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
    """Return git's output as text, without the last newline."""
    return git_bytes(repo, *args, stdin=stdin, env=env).decode(errors="replace").rstrip("\n")


def top_of(folder: Path) -> Path:
    """Return the root of the working tree that holds a folder."""
    top = git_bytes(folder, "rev-parse", "--show-toplevel")
    return Path(os.fsdecode(top.removesuffix(b"\n"))).resolve()


def commit_named(repo: Path, revision: str) -> str | None:
    """Return the full hash of the commit that `revision` names, if it names one."""
    try:
        return git(repo, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except GitError:
        return None


def resolve(repo: Path, revision: str) -> str:
    if commit := commit_named(repo, revision):
        return commit
    hint = f"; {SHALLOW}" if is_shallow(repo) else ""
    raise UserError(f"unknown revision {revision}{hint}")


def is_shallow(repo: Path) -> bool:
    return git(repo, "rev-parse", "--is-shallow-repository") == "true"


def submodules(repo: Path, revision: str | None = None) -> dict[str, str]:
    """Return the commit of each submodule by its path, in a revision or else in the index."""
    listing = ("ls-tree", "-rz", revision) if revision else ("ls-files", "-sz")
    lines = os.fsdecode(git_bytes(repo, *listing)).split("\0")
    links = (line.split("\t", 1) for line in lines if line.startswith("160000 "))
    return {path: facts.split()[2 if revision else 1] for facts, path in links}
