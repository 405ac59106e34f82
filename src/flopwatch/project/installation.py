"""Install two commits at once, each in an asv environment of its own."""

import contextlib
import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from asv import util
from asv.repo import NoSuchNameError, get_repo

from flopwatch.core.console import notice
from flopwatch.core.errors import UserError
from flopwatch.core.git import GitError, git, resolve
from flopwatch.core.settings import Project
from flopwatch.project import discovery as local
from flopwatch.project.session import environments_of
from flopwatch.project.suite import Suite
from flopwatch.worker.isolation import private_folders


def commit_of(conf: Any, project: Project, revision: str) -> str:
    if project.repo and (project.repo / ".git").exists():
        return resolve(project.repo, revision)
    repo = get_repo(conf)
    repo.pull()
    try:
        return str(repo.get_hash_from_name(revision))
    except NoSuchNameError:
        raise UserError(f"unknown revision {revision}") from None


class Installation:
    """`suite` is the working tree's. `scratch` takes the side's temporary files and caches."""

    def __init__(
        self, conf: Any, role: str, commit: str, environment: str | None, scratch: Path
    ) -> None:
        # "base" and "head" are equally long, so no path shifts one side's memory.
        conf = copy.copy(conf)
        conf.env_dir = str(Path(conf.env_dir, role))
        known = {env.name: env for env in environments_of(conf)}
        self.environment: str = environment or next(iter(known))
        if self.environment not in known:
            raise UserError(f"no environment {environment}; there are {', '.join(known)}")
        env = known[self.environment]
        notice(f"Building the {role}, {commit[:8]}, in {env.name}")
        env.create()
        self.folder = Path(env._path)
        try:
            env.install_project(conf, get_repo(conf), commit)
        except util.ProcessError as error:
            raise UserError(f"cannot build the {role}, {commit[:8]}:\n{error}") from None
        self.libraries = local.libraries_of(env)
        python = local.python_of(env)
        self._python = replace(python, env=private_folders(scratch / role, python.env))
        self._timeout = conf.default_benchmark_timeout
        root, repo = Path(conf.benchmark_dir).resolve(), Path(conf.repo).resolve()
        self._own_root = root
        if root.is_relative_to(repo):
            self._own_root = env._build_root / root.relative_to(repo)
        self.suite = Suite(self._python, Path(conf.benchmark_dir).absolute(), self._timeout)

    @property
    def suite_version(self) -> str | None:
        """Equal for two commits that hold the same suite, or if it is not in the repository."""
        with contextlib.suppress(GitError):
            return git(self._own_root, "rev-parse", "HEAD:./")
        return None

    def own_suite(self) -> Suite:
        """Return the suite as this commit has it."""
        return Suite(self._python, self._own_root, self._timeout)
