"""`flopwatch track`: measure the commits that this machine has not completed, and publish."""

import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from flopwatch.asv_plugin.invocation import Invocation
from flopwatch.asv_plugin.tracking import Runner
from flopwatch.core.case import selection_pattern
from flopwatch.core.console import notice
from flopwatch.core.errors import UserError
from flopwatch.core.git import SHALLOW, is_shallow
from flopwatch.core.settings import Project
from flopwatch.core.units import counted
from flopwatch.measure.lock import machine_lock
from flopwatch.project.session import asv_session
from flopwatch.report.document import Block, Format, Table, capped, show
from flopwatch.site.freshness import refresh_site
from flopwatch.store.completion import Completion, Retry
from flopwatch.store.log import log_path

_LISTED_FAILURES = 20


def pending(
    runner: Runner, results_dir: Path, span: str | None, patterns: Sequence[str]
) -> dict[str, list[str]]:
    """Return the environments that each commit still needs, newest commit first.

    Without a range, each branch counts from the oldest commit that this machine has begun.
    """
    lines = [runner.commits(span)] if span else runner.branches()
    needed: dict[str, set[str]] = {}
    for commits in lines:
        for environment in runner.environments:
            logs = [log_path(results_dir, runner.machine, environment, c) for c in commits]
            oldest = (
                i
                for i in reversed(range(len(logs)))
                if span or Completion(logs[i]).is_begun(patterns)
            )
            for index, commit in enumerate(commits[: next(oldest, 0) + 1]):
                retry = Retry.ANY_FAILURE if span else Retry.NOTHING if index else Retry.NO_VALUE
                if not Completion(logs[index]).commit(patterns, retry):
                    needed.setdefault(commit, set()).add(environment)
    depth = {commit: i for commits in lines for i, commit in enumerate(commits)}
    return {commit: sorted(needed[commit]) for commit in sorted(needed, key=depth.__getitem__)}


def track(
    config: Path | None,
    span: str | None,
    filters: Sequence[str],
    machine: str | None,
    *,
    nightly: bool,
    time_limit: float | None,
) -> int:
    """Return the exit status. `time_limit` is in seconds, and the first commit always runs."""
    patterns = [selection_pattern(text) for text in filters]
    done: list[Invocation] = []
    errors: dict[str, UserError] = {}
    with asv_session(config) as (conf, project), machine_lock():
        runner = Runner(conf, project, machine)
        _warn_of_blind_spots(project, runner.machine, named=machine is not None)
        todo = pending(runner, project.results_dir, span, patterns)
        tips = dict.fromkeys(commits[0] for commits in runner.branches())
        jobs = [(tip, runner.environments, True) for tip in tips if nightly and tip not in todo]
        jobs += [(commit, environments, False) for commit, environments in todo.items()]
        start = time.monotonic()
        tried = 0
        for commit, environments, again in jobs:
            spent = time.monotonic() - start
            if tried and time_limit is not None and spent + spent / tried > time_limit:
                break
            tried += 1
            notice(f"Building and measuring {commit[:8]} ({tried} of {len(jobs)})")
            try:
                done.append(runner.run(commit, environments, patterns, nightly=again))
            except UserError as error:
                if isinstance(error.__cause__, OSError):  # the machine is to blame, not the commit
                    raise
                errors[commit] = error

    if errors and not done:
        raise next(iter(errors.values()))
    blocks = _summary(done) if jobs else [f"Nothing new to run on {runner.machine}."]
    blocks += [f"{commit[:8]} could not be measured: {error}" for commit, error in errors.items()]
    if left := len(jobs) - tried:
        blocks.append(f"The time limit leaves {counted(left, 'older commit')} for the next run.")
    show(Format.TEXT, blocks, None)
    if any(project.results_dir.glob("*/*-*.json")):
        page = refresh_site(project).resolve().as_uri()
        show(Format.TEXT, [f"Open {page} in a browser."], None)

    statuses = {case.status for job in done for run in job.runs for case in run.cases}
    broken = any(not error.no_project for job in done for error in job.unbuilt.values())
    if statuses - {"skipped"}:
        return int("failed" in statuses or broken or bool(errors))
    # An old commit that cannot be built is tried again, but must not fail every later run.
    return 2 if statuses or any(span or commit in tips for commit, _, _ in jobs) else 0


def _warn_of_blind_spots(project: Project, machine: str, *, named: bool) -> None:
    if project.repo and (project.repo / ".git").exists() and is_shallow(project.repo):
        notice(f"Older commits cannot be seen: {SHALLOW}.")
    known = {path.parent.name for path in project.results_dir.glob("*/machine.json")}
    if known and machine not in known and not named:
        notice(f"{machine} is a new machine. If its host name changes, set FLOPWATCH_MACHINE.")


def _summary(done: Sequence[Invocation]) -> list[Block]:
    blocks: list[Block] = []
    for job in done:
        for (_, commit), error in job.unbuilt.items():
            again = " It will be tried again." if error.retry else ""
            blocks.append(f"{commit[:8]} could not be built.{again} {_gist(str(error))}")
        for run in job.runs:
            count = Counter(case.status for case in run.cases)
            blocks.append(
                f"{run.commit[:8]} on {run.machine}: {count['ok']} measured, "
                f"{count['skipped']} skipped, {count['failed']} failed."
            )
            failed = [(c.name, c.reason or "") for c in run.cases if c.status == "failed"]
            blocks += capped(Table(("failed case", "reason"), failed), _LISTED_FAILURES)
    devices = (device for job in done for run in job.runs for device in run.devices)
    if missing := {device.name: device.reason or "" for device in devices if not device.available}:
        blocks.append(Table(("missing device", "reason"), list(missing.items())))
    return blocks


def _gist(reason: str) -> str:
    lines = reason.splitlines()
    return next((line.strip() for line in lines if "error" in line.lower()), lines[0])
