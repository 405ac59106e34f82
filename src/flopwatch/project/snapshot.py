"""Make a commit of the working tree, without touching the checkout, the index or any ref."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from flopwatch.core.git import git, resolve, submodules
from flopwatch.project.checkout import checked_out

# The same tree always gives the same commit, so asv's build cache serves it again.
_SIGNATURE = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "flopwatch"), ("EMAIL", ""), ("DATE", "2000-01-01T00:00:00Z"))
}


def snapshot(repo: Path, leave_out: Sequence[Path]) -> str:
    """Include new files unless git ignores them or they lie in one of the `leave_out` folders.

    A submodule with edits gets such a commit too.
    """
    head = resolve(repo, "HEAD")
    index = repo / git(repo, "rev-parse", "--git-path", "index")
    inside = (path.resolve() for path in leave_out if path.resolve().is_relative_to(repo))
    outputs = [f":(exclude,literal){path.relative_to(repo)}" for path in inside if path != repo]
    with tempfile.TemporaryDirectory(prefix="flopwatch-") as scratch:
        env = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        if index.exists():
            shutil.copy2(index, env["GIT_INDEX_FILE"])
        new = git(repo, "ls-files", "-z", "--others", "--exclude-standard", "--", ".", *outputs)
        git(repo, "add", "--update", env=env)
        git(repo, "update-index", "--add", "-z", "--stdin", stdin=new.encode(), env=env)
        for path in filter(lambda path: checked_out(repo / path), submodules(repo)):
            link = f"160000,{snapshot(repo / path, leave_out)},{path}"
            git(repo, "update-index", "--add", "--cacheinfo", link, env=env)
        tree = git(repo, "write-tree", env=env)
    if tree == git(repo, "rev-parse", f"{head}^{{tree}}"):
        return head
    return git(
        repo, "commit-tree", "--no-gpg-sign", "-p", head, "-m", "Working tree", tree, env=_SIGNATURE
    )
