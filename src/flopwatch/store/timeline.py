"""Put the measured commits in order: by the repository where it knows them, or else by date."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from flopwatch.core.git import GitError, commit_named, git, is_shallow
from flopwatch.core.redaction import redactor
from flopwatch.store.stored_json import as_time

_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@dataclass(frozen=True)
class Commit:
    """`tags` are on this commit, or on those since the last one that was measured."""

    hash: str
    date: int
    subject: str = ""
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Timeline:
    """The measured commits, oldest first.

    `positions` takes any commit that is known to the first measured one at or after it.
    `branches` holds the positions on each branch. `repo` is None if it knew no measured commit.
    `depths` numbers each branch's commits, measured or not. The `lost` ones are not in `repo`.
    """

    commits: tuple[Commit, ...]
    positions: Mapping[str, int]
    branches: Mapping[str, frozenset[int]]
    repo: Path | None = None
    depths: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    lost: int = 0

    def count_between(self, before: str, after: str) -> int | None:
        """Count the commits after one, up to another, if a branch has both."""
        lines = (line for line in self.depths.values() if before in line and after in line)
        return next((line[after] - line[before] for line in lines), None)

    def locate(self, revision: str) -> int | None:
        """Return the position of a hash, the start of one, or a name in the repository."""
        found = commit_named(self.repo, revision) if self.repo else None
        if found is None and len(revision) >= 4:
            found = next((known for known in self.positions if known.startswith(revision)), None)
        return self.positions.get(found or "")

    def describe(self, revision: str) -> Commit | None:
        """Look up a commit, measured or not."""
        found = commit_named(self.repo, revision) if self.repo else None
        position = self.positions.get(found or revision, len(self.commits))
        if position < len(self.commits) and self.commits[position].hash == (found or revision):
            return self.commits[position]
        if self.repo is None or found is None:
            return None
        seconds = git(self.repo, "rev-list", "--no-walk", "--timestamp", found).split()[0]
        return Commit(found, as_time(int(seconds) * 1000), _subjects(self.repo, [found])[found])


def order_commits(dates: Mapping[str, int], repo: Path | None, branches: Sequence[str]) -> Timeline:
    """Order the keys of `dates`. Commits of one date that git does not know keep their order."""
    if repo is not None:
        with suppress(GitError):  # asv also takes Mercurial repositories
            hashes = "\n".join(filter(_HASH.fullmatch, dates))
            kinds = git(repo, "cat-file", "--batch-check", stdin=hashes.encode()).splitlines()
            known = [line.split()[0] for line in kinds if " commit " in line]
            if known:
                return _by_repository(dates, repo, branches, known)
    commits = tuple(Commit(name, dates[name]) for name in sorted(dates, key=dates.__getitem__))
    positions = {commit.hash: i for i, commit in enumerate(commits)}
    everything = frozenset(positions.values())
    return Timeline(commits, positions, {branches[0] if branches else "HEAD": everything})


def _by_repository(
    dates: Mapping[str, int], repo: Path, branches: Sequence[str], known: list[str]
) -> Timeline:
    tips = {name: _tip(repo, name) for name in branches or ["HEAD"]}
    starts = "\n".join([*known, *filter(None, tips.values())]).encode()
    listed = git(
        repo, "rev-list", "--date-order", "--reverse", "--timestamp", "--stdin", stdin=starts
    )
    # A commit may be dated before its parent, so it sorts by the latest date up to it.
    latest, keys = 0, {}
    for line in listed.splitlines():
        seconds, name = line.split()
        latest = keys[name] = max(latest, as_time(int(seconds) * 1000))
    unknown = [name for name in dates if name not in keys]
    # A shallow clone lacks its past. Any other commit that it lacks is on none of its branches.
    shallow = unknown and is_shallow(repo)
    oldest = min(keys.values())
    past = [name for name in unknown if shallow and dates[name] <= oldest]
    keys |= {name: dates[name] for name in unknown}

    lines = {
        name: {
            commit: depth
            for depth, commit in enumerate(
                git(repo, "rev-list", "--first-parent", tip).split()[::-1]
            )
        }
        for name, tip in tips.items()
        if tip
    }
    subjects, tags = _subjects(repo, known), _tags(repo)
    commits: list[Commit] = []
    positions = {}
    passed: list[str] = []
    for name in sorted(keys, key=keys.__getitem__):
        positions[name] = len(commits)
        if name in dates:
            own = (*passed, *tags.get(name, ()))
            commits.append(Commit(name, dates[name], subjects.get(name, ""), own))
            passed = []
        elif commits and name in tags and any(name in line for line in lines.values()):
            passed += tags[name]

    # As in asv, a tagged commit that is on no branch counts for every branch.
    everywhere = {*past, *set(tags).difference(*lines.values())}
    members = {
        branch: frozenset(positions[name] for name in dates if name in line or name in everywhere)
        for branch, line in lines.items()
    }
    if not any(members.values()):
        members = {next(iter(tips)): frozenset(range(len(commits)))}
    return Timeline(tuple(commits), positions, members, repo, lines, len(unknown) - len(past))


def _tip(repo: Path, branch: str) -> str | None:
    """A runner's checkout often has a detached HEAD and no local branch."""
    names = (branch, f"origin/{branch}", "HEAD")
    return next(filter(None, (commit_named(repo, name) for name in names)), None)


def _subjects(repo: Path, commits: list[str]) -> dict[str, str]:
    options = ("--no-walk", "--stdin", "--format=%H %s", "--encoding=UTF-8")
    lines = git(repo, "rev-list", *options, stdin="\n".join(commits).encode()).split("\n")
    redact = redactor()
    return {
        name: redact(subject) for name, _, subject in (line.partition(" ") for line in lines[1::2])
    }


def _tags(repo: Path) -> dict[str, list[str]]:
    listed = git(
        repo,
        "for-each-ref",
        "--format=%(refname:strip=2) %(objectname) %(*objectname)",
        "refs/tags",
    )
    tags: dict[str, list[str]] = {}
    for line in filter(None, listed.split("\n")):
        name, *targets = line.rstrip(" ").split(" ")
        tags.setdefault(targets[-1], []).append(name)
    return tags
