"""`flopwatch sync`: fetch, merge both ways, push, and try again if another runner was first."""

import os
import random
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from flopwatch.core.console import printable
from flopwatch.core.errors import UserError
from flopwatch.core.git import MERCURIAL, GitError, git
from flopwatch.core.settings import Project
from flopwatch.core.units import counted
from flopwatch.measure.lock import machine_lock
from flopwatch.project.outputs import hide_outputs
from flopwatch.report.document import Block, Table, capped
from flopwatch.store.journal import store_abandoned
from flopwatch.store.stored_json import as_text
from flopwatch.store.sync.branch import Branch, Changes
from flopwatch.store.sync.exchange import Exchange, Outcome
from flopwatch.store.sync.folder import Folder, is_listing

# A push that lost a race means that another runner got through, so many tries are worth it.
_TRIES = 300
_TRIES_WITHOUT_RIVAL = 3
_LISTED_PROBLEMS = 50


def branch_of(project: Project, remote: str, variables: Mapping[str, str]) -> Branch:
    return Branch(_repository(project), remote, project.settings.results_branch, variables)


def folder_of(project: Project, branch: Branch) -> Folder:
    hide_outputs(project, project.results_dir)
    store_abandoned(project.results_dir)
    algorithm = git(branch.repo, "rev-parse", "--show-object-format")
    return Folder(project.results_dir, branch.git_path("flopwatch-sync.json"), algorithm)


def sync(
    project: Project,
    remote: str,
    variables: Mapping[str, str],
    *,
    push: bool,
    wanted: Callable[[str], bool] = bool,
) -> Outcome:
    """Of the branch's files, only the `wanted` ones are received."""
    branch, outcome = branch_of(project, remote, variables), Outcome()
    with machine_lock():
        folder = folder_of(project, branch)
        tip = branch.fetch()
        refused = 0
        for attempt in range(1, _TRIES + 1):
            theirs = {name: blob for name, blob in branch.files(tip).items() if wanted(name)}
            changes = _receive(branch, theirs, folder, outcome)
            if not (changes and push):
                return outcome
            start = time.monotonic()
            commit = branch.commit(tip, _message(changes), changes)
            try:
                branch.push(commit)
            except GitError as error:
                time.sleep(random.uniform(0.05, min(5, 0.1 + attempt * (time.monotonic() - start))))
                seen, tip = tip, branch.fetch()
                refused = refused + 1 if tip == seen else 0
                if refused == _TRIES_WITHOUT_RIVAL:
                    raise UserError(
                        f"{error}\nThe branch's results are merged into {project.results_dir}, "
                        "and this runner's stay there for the next sync."
                    ) from None
            else:
                outcome.sent.update(changes)
                _remember(folder, branch.files(commit))
                return outcome
    raise UserError(f"other runners pushed first {_TRIES} times; run `flopwatch sync` again")


def _repository(project: Project) -> Path:
    """The one that holds the configuration, which need not be the one that is measured."""
    try:
        git(project.config.parent, "rev-parse", "--git-dir")
    except GitError as error:
        if project.repo is None:
            raise UserError(f"sharing results needs a git repository ({error})") from None
        if (project.repo / ".hg").is_dir():
            raise UserError(MERCURIAL) from None
        return project.repo
    return project.config.parent


def _receive(
    branch: Branch, theirs: Mapping[str, str | None], folder: Folder, outcome: Outcome
) -> Changes:
    with branch.blobs() as blobs:
        exchange = Exchange(folder, theirs, blobs, outcome)
        exchange.run()
    _remember(folder, theirs)
    return exchange.changes


def _remember(folder: Folder, theirs: Mapping[str, str | None]) -> None:
    folder.memory.listings = {
        os.fsencode(name): blob for name, blob in theirs.items() if blob and is_listing(name)
    }
    folder.remember()


def _message(changes: Changes) -> str:
    machines = sorted({name.partition("/")[0] for name in changes if "/" in name})
    return printable(as_text(f"Sync the results of {', '.join(machines) or 'the suite'}"))


def report(outcome: Outcome, where: str) -> Iterator[Block]:
    if outcome.sent or outcome.received:
        sent, received = (counted(len(names), "file") for names in (outcome.sent, outcome.received))
        yield f"Sent {sent} to {where}, and received {received}."
    else:
        yield f"Nothing new to exchange with {where}."
    rows = [(name, side, why) for (name, side), why in sorted(outcome.problems.items())]
    yield from capped(Table(("left out", "where", "why"), rows), _LISTED_PROBLEMS)
