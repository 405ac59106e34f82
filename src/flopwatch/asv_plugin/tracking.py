"""Drive `asv run` from `flopwatch track`."""

import contextlib
import logging
import re
from collections.abc import Sequence
from typing import Any

from asv import util
from asv.commands.run import Run
from asv.console import log
from asv.repo import NoSuchNameError, get_repo

from flopwatch.asv_plugin.invocation import Invocation
from flopwatch.core.errors import UserError
from flopwatch.core.settings import Project
from flopwatch.project.machines import machine_name
from flopwatch.project.session import environments_of, is_interrupt


class Runner:
    """asv, set up for one project on this machine. Use it within `asv_session`."""

    def __init__(self, conf: Any, project: Project, machine: str | None) -> None:
        self.machine = machine_name(machine)
        self.environments = [env.name for env in environments_of(conf)]
        self._conf = conf
        self._repo = get_repo(conf)
        self._repo.pull()
        conf.branches = [self._existing(branch) for branch in project.branches]

    def _existing(self, branch: str) -> str:
        for name in (branch, f"origin/{branch}"):  # a CI checkout has no local branches
            with contextlib.suppress(NoSuchNameError):
                self._repo.get_hash_from_name(name)
                return name
        if branch == "HEAD":
            raise UserError("the repository has no commit yet; commit first")
        raise UserError(f'there is no branch {branch}; fetch it, or set "branches" to ["HEAD"]')

    def branches(self) -> list[list[str]]:
        """Return each branch's commits, newest first."""
        return [self._repo.get_branch_commits(branch) for branch in self._conf.branches]

    def commits(self, span: str) -> list[str]:
        """Return the commits of a range, newest first. A lone revision is just that commit."""
        with contextlib.suppress(NoSuchNameError, util.ProcessError):
            if not re.search(r"\.\.|\s|\^[!@-]|^[-^]", span):
                return [self._repo.get_hash_from_name(span)]
        try:
            with log.set_level(logging.CRITICAL):
                return list(self._repo.get_hashes_from_range(span))
        except (util.ProcessError, ValueError):
            raise UserError(f"{span} is no revision or range of this repository") from None

    def run(
        self, commit: str, environments: Sequence[str], patterns: Sequence[str], *, nightly: bool
    ) -> Invocation:
        returns: dict[str, Any] = {}
        try:
            status = Run.run(
                self._conf,
                range_spec=[commit],
                env_spec=list(environments),
                bench=list(patterns),
                machine=self.machine,
                pull=False,
                nightly=nightly,
                _returns=returns,
            )
        except util.UserError as error:
            if is_interrupt(error):
                raise
            # Discovery gives up like this if neither the commit nor a branch can be built.
            command: Invocation | None = returns.get("invocation")
            if (
                not command
                or error.__cause__
                or (environments[0], commit) not in command.build_errors
            ):
                raise UserError(str(error)) from error.__cause__
            command.unbuilt = {k: e for k, e in command.build_errors.items() if k[1] == commit}
            return command
        finally:
            log.set_nitems(0)
            log.flush()
        if status == 1:
            raise UserError("no case matches -b" if patterns else "the suite has no benchmarks")
        finished: Invocation = returns["invocation"]
        return finished
