"""Drive `asv run` from `flopwatch track`."""

import contextlib
import logging
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from asv import environment, util
from asv.commands.run import Run
from asv.console import log
from asv.plugin_manager import plugin_manager
from asv.repo import NoSuchNameError, get_repo

from flopwatch.asv_plugin import hooks
from flopwatch.asv_plugin.config import load_conf
from flopwatch.asv_plugin.invocation import Invocation
from flopwatch.asv_plugin.machines import machine_name
from flopwatch.errors import UserError
from flopwatch.settings import Project


@contextlib.contextmanager
def asv_session(config: Path | None) -> Iterator[tuple[Any, Project]]:
    """Work as asv's own program does, with the plugin on and only warnings printed."""
    conf, project = load_conf(config)
    hooks.install()
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    log.enable()
    root.setLevel(logging.WARNING)
    with contextlib.chdir(project.config.parent), contextlib.redirect_stdout(sys.stderr):
        try:
            for plugin in conf.plugins:
                plugin_manager.import_plugin(plugin)
            yield conf, project
        except (util.UserError, util.ProcessError, re.error) as error:
            if isinstance(error.__cause__, KeyboardInterrupt) or str(error) == "Interrupted.":
                raise KeyboardInterrupt from None
            raise UserError(str(error)) from None
        finally:
            log.flush()
            root.handlers[:] = handlers
            root.setLevel(level)


def environments_of(conf: Any) -> list[Any]:
    conf.environment_type = conf.environment_type or "virtualenv"
    try:
        found = list(environment.get_environments(conf, None))
    except environment.EnvironmentUnavailable as error:
        raise UserError(str(error)) from None
    if not found:
        raise UserError('no environment can be made; see "pythons" and "environment_type"')
    if not all(env.can_install_project() for env in found):
        raise UserError('an "environment_type" of "existing" cannot install other commits')
    return found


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
            # Discovery gives up like this if neither the commit nor a branch can be built.
            command: Invocation | None = returns.get("invocation")
            if (
                not command
                or error.__cause__
                or (environments[0], commit) not in command.build_errors
            ):
                raise
            command.unbuilt = {k: e for k, e in command.build_errors.items() if k[1] == commit}
            return command
        finally:
            log.set_nitems(0)
            log.flush()
        if status == 1:
            raise UserError("no case matches -b" if patterns else "the suite has no benchmarks")
        finished: Invocation = returns["invocation"]
        return finished
