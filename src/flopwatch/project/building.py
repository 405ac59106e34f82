"""Build a commit on its own pinned libraries, and note why if it cannot be built."""

import inspect
import json
import logging
import re
import shlex
import shutil
from functools import partial
from pathlib import Path
from typing import Any

from asv import util
from asv.console import log

from flopwatch.core.errors import UserError
from flopwatch.core.git import GitError
from flopwatch.project.checkout import check_out, checked_out
from flopwatch.project.config import settings_of
from flopwatch.project.pins import NETWORK_TROUBLE, install_pins, lacks_pins, uv_command
from flopwatch.project.session import is_interrupt
from flopwatch.worker.isolation import CACHES, PLACES

# asv's own defaults fail once a project has a dependency, and reinstall each one over its pin.
_BUILD = ["python -m pip wheel --no-deps -w {build_cache_dir} {build_dir}"]
_INSTALL = "in-dir={env_dir} python -m pip install --no-deps --force-reinstall {wheel_file}"
_PASSING_TROUBLE = re.compile(
    f"No matching distribution|Could not find a version|{NETWORK_TROUBLE.pattern}"
)


class BuildError(util.ProcessError):  # type: ignore[misc]
    """`retry`: the machine or the network may be to blame. `no_project`: nothing to build."""

    def __init__(self, reason: str, *, retry: bool, no_project: bool = False) -> None:
        super().__init__([], 1, reason, "")
        self.retry = retry
        self.no_project = no_project

    def __str__(self) -> str:
        return str(self.stdout)

    @property
    def gist(self) -> str:
        """The line that names the cause."""
        lines = str(self).splitlines()
        return next((line.strip() for line in lines if "error" in line.lower()), lines[0])


def adopt(env: Any, conf: Any) -> None:
    """Give an environment our default build, and tell its processes where things are."""
    if env._build_command is None:
        env._build_command = _BUILD
    repo = Path(conf.repo or ".").resolve()
    if env.can_install_project():
        places = {
            "tree": str(repo) if conf.repo and repo.is_dir() else None,
            "checkout": env._build_root,
            "shared": [
                str(Path(folder).resolve()) for folder in (conf.benchmark_dir, conf.env_dir)
            ],
            "caches": str(Path(env._path, CACHES)),
        }
        env._global_env_vars[PLACES] = json.dumps(places)


def _last_lines(error: Any) -> str:
    lines = f"{error.stdout}\n{error.stderr}".strip().splitlines()
    return "\n".join([*lines[-12:], str(error)])[-2000:]


def create(env: Any) -> None:
    """asv would print all that pip has said, and then only the command."""
    try:
        with log.set_level(logging.CRITICAL):
            env.create()
    except util.ProcessError as error:
        if is_interrupt(error):
            raise
        said = (line.strip() for line in f"{error.stdout}\n{error.stderr}".splitlines())
        causes = [line for line in said if re.match(r"[\w.]*(error|exception)\w*:", line, re.I)]
        lines = [f"cannot make {env.name} from the configuration's pythons and matrix:", str(error)]
        raise UserError("\n".join([*lines, *(line[:300] for line in causes[-3:])])) from None


def _install_wheel(env: Any, repo: Any, commit: str, source: str) -> None:
    """Stands in for asv's step where there is no `install_command`."""
    dependencies = "in-dir={env_dir} python -m pip install {wheel_file}"
    if uv := uv_command():
        program = shlex.quote(uv).replace("{", "{{").replace("}", "}}")
        dependencies = f"{program} pip install --python {{env_dir}} {{wheel_file}}"
    # In the place of a pin with no wheel, the project's own range would bring another version.
    commands = [_INSTALL] if lacks_pins(env) else [_INSTALL, dependencies]
    env._interpolate_and_run_commands(commands, source, env.build_env_vars)


class _Source:
    """Stands in for asv's repository. Its checkout also installs the commit's pins."""

    def __init__(self, repo: Any, env: Any, conf: Any) -> None:
        self._repo, self._env, self._conf = repo, env, conf

    def __getattr__(self, name: str) -> Any:
        return getattr(self._repo, name)

    def checkout(self, path: str, commit: str) -> None:
        # asv forgets the earlier commit only later, and a checkout can fail half-way.
        self._env._set_installed_commit_hash(None)
        shutil.rmtree(Path(self._env._path, CACHES), ignore_errors=True)
        try:
            check_out(Path(self._repo._path), commit, Path(path))
        except GitError as error:  # a submodule's commit may yet be pushed
            raise BuildError(f"cannot check it out: {error}", retry=True) from None
        self._install_pins(Path(path))

    def _install_pins(self, checkout: Path) -> None:
        settings = settings_of(self._conf)
        if (name := settings.requirements) is None:
            return
        # The setting is relative to the configuration, which may lie in a subfolder.
        here, repo = Path.cwd().resolve(), Path(self._conf.repo or ".").resolve()
        subfolder = here.relative_to(repo) if here.is_relative_to(repo) else Path()
        # A commit from before the file existed gets the working tree's pins, not the last one's.
        pins = next(filter(Path.is_file, [checkout / subfolder / name, here / name]), None)
        if pins is None:
            reason = f'"requirements" names {name}, which is not in the repository'
            raise BuildError(reason, retry=True)
        try:
            install_pins(self._env, pins, settings.install_timeout)
        except util.ProcessError as error:
            raise BuildError(f"cannot install {name}:\n{_last_lines(error)}", retry=True) from None


def install(env: Any, conf: Any, repo: Any, commit: str) -> None:
    """Do as asv's `install_project` does, or raise BuildError."""
    if env.can_install_project():
        _distrust_other_checkout(env)
    if conf.install_command is None:
        env._install_project = partial(_install_wheel, env)
    stock = inspect.unwrap(type(env).install_project)  # the plugin's would call this again
    try:
        stock(env, conf, _Source(repo, env, conf), commit)
    except (util.ProcessError, util.UserError, OSError, ValueError) as error:
        raise _explain(env, error) from None
    if env.can_install_project():
        # asv sets these only if it has just built. The variables of a process decide where its
        # objects lie, so the side that was built last would differ in every pair alike.
        source = Path(env._build_root, env._repo_subdir)
        env._set_build_dirs(str(source), env._cache._get_cache_dir(commit)[0])


def _distrust_other_checkout(env: Any) -> None:
    """Stock asv may have left one commit's name on another's files."""
    if env.installed_commit_hash not in (None, checked_out(Path(env._build_root))):
        env._set_installed_commit_hash(None)


def _explain(env: Any, error: Any) -> BuildError:
    if isinstance(error, BuildError):
        return error
    if not isinstance(error, util.ProcessError):
        return BuildError(f"{type(error).__name__}: {error}", retry=True)
    source = Path(env._build_root, env._repo_subdir)
    ran_pip = "pip" in error.args or "build" in error.args
    if ran_pip and not any((source / name).exists() for name in ("pyproject.toml", "setup.py")):
        return BuildError("it has no pyproject.toml or setup.py", retry=False, no_project=True)
    killed = error.retcode < 0
    retry = killed or bool(_PASSING_TROUBLE.search(error.stdout + error.stderr))
    return BuildError(_last_lines(error), retry=retry)
