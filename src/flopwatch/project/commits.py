"""The repository's commits: by name or range, and which one is another's partner."""

import contextlib
import logging
import os
import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import Any

from asv import util
from asv.console import log
from asv.repo import NoSuchNameError, get_repo

from flopwatch.core.errors import UserError
from flopwatch.core.git import MERCURIAL, GitError, git, resolve, top_of
from flopwatch.core.settings import Project


def is_mercurial(conf: Any, folder: Path) -> bool:
    """`folder` holds the configuration."""
    if conf.dvcs or not conf.repo:
        return bool(conf.dvcs == "hg")
    local = folder / conf.repo
    is_url = conf.repo.startswith(("hg+", "ssh://hg@"))
    return is_url or ((local / ".hg").is_dir() and not (local / ".git").exists())


def require_git(conf: Any, config: Path) -> None:
    if is_mercurial(conf, config.parent):
        raise UserError(MERCURIAL)
    local = config.parent / (conf.repo or "")
    if conf.repo and local.is_dir() and not any((local / n).exists() for n in (".git", "objects")):
        try:
            mend = f'set it to "{os.path.relpath(top_of(local), config.parent.resolve())}"'
        except GitError:
            mend = "`git init` makes one"
        raise UserError(f'"repo" in {os.path.relpath(config)} is not a repository\'s root; {mend}')


def commit_of(conf: Any, project: Project, revision: str) -> str:
    if project.repo and (project.repo / ".git").exists():
        return resolve(project.repo, revision)
    repo = get_repo(conf)
    repo.pull()
    try:
        return str(repo.get_hash_from_name(revision))
    except NoSuchNameError:
        raise UserError(f"unknown revision {revision}") from None


def existing_branch(repo: Any, branch: str) -> str:
    for name in (branch, f"origin/{branch}"):  # a CI checkout has no local branches
        with contextlib.suppress(NoSuchNameError):
            repo.get_hash_from_name(name)
            return name
    if branch == "HEAD":
        raise UserError("the repository has no commit yet; commit first")
    raise UserError(f'there is no branch {branch}; fetch it, or set "branches" to ["HEAD"]')


def commits_in(repo: Any, span: str) -> list[str]:
    """Return the commits of a range, newest first. A lone revision is just that commit."""
    with contextlib.suppress(NoSuchNameError, util.ProcessError):
        if not re.search(r"\.\.|\s|\^[!@-]|^[-^]", span):
            return [repo.get_hash_from_name(span)]
    try:
        with log.set_level(logging.CRITICAL):
            return list(repo.get_hashes_from_range(span))
    except util.ProcessError, ValueError:
        raise UserError(f"{span} is no revision or range of this repository") from None


def tips_of(repo: Any, branches: Sequence[str | None]) -> Iterator[str]:
    for branch in branches:
        with contextlib.suppress(NoSuchNameError):
            yield repo.get_hash_from_name(branch)


class Lineage:
    """The first parents of some commits and of all their ancestors. Only git gives them."""

    def __init__(self, repo: Any, commits: Sequence[str]) -> None:
        self._parents: dict[str, str] = {}
        if repo.dvcs == "git":
            with contextlib.suppress(GitError):
                options = "--first-parent", "--parents", "--topo-order", "--stdin"
                starts = "\n".join(commits).encode()
                lines = git(Path(repo._path), "rev-list", *options, stdin=starts).splitlines()
                self._parents = {c[0]: c[1] for c in map(str.split, lines) if c[1:]}

    def partners(
        self, commit: str, measured: Container[str], planned: Container[str]
    ) -> Iterator[str]:
        """Yield the ancestors that are measured or about to be, nearest first.

        A commit older than all of them gets a measured descendant, so that it is linked too.
        """
        ancestor = commit
        while ancestor := self._parents.get(ancestor, ""):
            if ancestor in planned or ancestor in measured:
                yield ancestor
        line = {commit}
        for child, parent in reversed(self._parents.items()):
            if parent in line and commit not in measured:
                line.add(child)
                if child in measured and child not in planned:
                    yield child
