"""Compare a pull request with its merge base. This runs its code, so it can write nothing."""

import os
import re
from pathlib import Path

import msgspec

from flopwatch.commands.compare import Options, compare
from flopwatch.commands.github import actions, api
from flopwatch.commands.github.comments import Report
from flopwatch.core.errors import UserError
from flopwatch.core.git import GitError, git
from flopwatch.core.redaction import redactor
from flopwatch.project.config import load_project
from flopwatch.report.compare import announce, comparison_blocks, shortened
from flopwatch.report.document import Block, Format, Heading, redacted, show


class _Inputs(msgspec.Struct):
    pull: str | int
    commit: str


class _Event(msgspec.Struct):
    pull_request: api.Pull | None = None
    inputs: _Inputs | None = None


def compare_pull(config: Path | None, report: Path, budget: float) -> int:
    """Write the job's summary and the comment's report, and return the exit status."""
    repo = load_project(config).config.parent
    pull = _pull(repo)
    redact = redactor()  # while it can still learn the token
    os.environ.pop("GITHUB_TOKEN", None)
    blocks: list[Block]
    interrupted = False
    try:
        options = Options(budget=budget, on_verdict=announce)
        comparison = compare(config, _merge_base(repo, pull), pull.head.sha, options)
        whole = list(redacted(comparison_blocks(comparison), redact))
        blocks, status = list(shortened(whole)), comparison.status
        interrupted = comparison.interrupted
    except UserError as error:
        blocks, status = [Heading("Nothing was measured"), *redact(str(error)).splitlines()[:30]], 2
    blocks.append(f"Commit {pull.head.sha[:8]}, on {actions.variable('RUNNER_NAME')}.")
    show(Format.TEXT, blocks, None)
    actions.add_summary(blocks)
    Report.of(pull.number, blocks).write(report)
    if interrupted:
        raise KeyboardInterrupt
    return status


def _pull(repo: Path) -> api.Pull:
    """Return the event's pull request, or the one that a maintainer allowed, at that commit."""
    event = actions.event(_Event)
    if event.pull_request:
        return event.pull_request
    if event.inputs is None:
        raise UserError("the workflow's event names no pull request")
    number, commit = str(event.inputs.pull), event.inputs.commit
    # A short hash is easy to forge.
    if not (re.fullmatch("[0-9]+", number) and re.fullmatch("[0-9a-f]{40}", commit)):
        raise UserError("give the pull request's number, and all 40 digits of its last commit")
    pull = api.call("GET", f"/pulls/{number}", api.Pull)
    if pull.head.sha != commit:
        raise UserError(
            f"pull request {number} is at {pull.head.sha}, not at the allowed {commit}; "
            "read what is new, and allow that commit"
        )
    git(repo, "fetch", "--no-tags", "origin", commit, env=actions.git_variables())
    return pull


def _merge_base(repo: Path, pull: api.Pull) -> str:
    try:
        return git(repo, "merge-base", f"refs/remotes/origin/{pull.base.ref}", pull.head.sha)
    except GitError:
        raise UserError(
            f"this clone has no commit that {pull.base.ref} and {pull.head.sha[:8]} share; "
            "check out with `fetch-depth: 0`"
        ) from None
