"""Build a commit on its own pinned libraries, and note why if it cannot be built."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from asv import util

from flopwatch.asv_plugin import invocation
from flopwatch.asv_plugin.config import settings_of
from flopwatch.asv_plugin.pins import install_pins
from flopwatch.errors import UserError

# asv's own defaults fail once a project has a dependency, and reinstall each one over its pin.
_BUILD = ["python -m pip wheel --no-deps -w {build_cache_dir} {build_dir}"]
_INSTALL = [
    "in-dir={env_dir} python -m pip install --no-deps --force-reinstall {wheel_file}",
    "in-dir={env_dir} python -m pip install {wheel_file}",
]
_PASSING_TROUBLE = re.compile(
    r"No matching distribution|Could not find a version|Connection\w* ?(Error|refused|reset|broken)"
    r"|Retrying \(|[Tt]imed out|name resolution|resolve host|HTTP error|Failed to (download|fetch)"
    r"|Network is unreachable|No space left"
)


class BuildError(util.ProcessError):  # type: ignore[misc]
    """`retry`: the machine or the network may be to blame. `no_project`: nothing to build."""

    def __init__(self, reason: str, *, retry: bool, no_project: bool = False) -> None:
        super().__init__([], 1, reason, "")
        self.retry = retry
        self.no_project = no_project

    def __str__(self) -> str:
        return str(self.stdout)


def init(original: Callable[..., None], env: Any, conf: Any, *args: Any) -> None:
    original(env, conf, *args)
    if env._build_command is None:
        env._build_command = _BUILD
    if env._install_command is None:
        env._install_command = _INSTALL
    try:
        env.flopwatch_settings = settings_of(conf)
    except UserError as error:
        raise util.UserError(str(error)) from None
    # The setting is relative to the configuration, which may lie in a subfolder of the repository.
    here, repo = Path.cwd().resolve(), Path(conf.repo or ".").resolve()
    env.flopwatch_root = here
    env.flopwatch_subfolder = here.relative_to(repo) if here.is_relative_to(repo) else Path()


def _last_lines(error: Any) -> str:
    lines = f"{error.stdout}\n{error.stderr}".strip().splitlines()
    return "\n".join([*lines[-12:], str(error)])[-2000:]


def checkout_project(original: Callable[..., None], env: Any, repo: Any, commit: str) -> None:
    original(env, repo, commit)
    settings = env.flopwatch_settings
    if settings.requirements is None:
        return
    # A commit from before the file existed gets the working tree's pins, not whatever ran last.
    roots = Path(env._build_root, env.flopwatch_subfolder), env.flopwatch_root
    places = [Path(root, settings.requirements) for root in roots]
    pins = next(filter(Path.is_file, places), None)
    if pins is None:
        reason = f'"requirements" names {settings.requirements}, which is not in the repository'
        raise BuildError(reason, retry=True)
    try:
        install_pins(env, pins, settings.install_timeout)
    except util.ProcessError as error:
        reason = f"cannot install {settings.requirements}:\n{_last_lines(error)}"
        raise BuildError(reason, retry=True) from None


def install_project(
    original: Callable[..., None], env: Any, conf: Any, repo: Any, commit: str
) -> None:
    command = invocation.current
    if command and (known := command.build_errors.get((env.name, commit))):
        raise known
    try:
        original(env, conf, repo, commit)
    except util.ProcessError as error:
        explained = error if isinstance(error, BuildError) else _explain(env, error)
        if command:
            command.note_build_error(env.name, commit, explained)
        raise explained from None


def _explain(env: Any, error: Any) -> BuildError:
    source = Path(env._build_root, env._repo_subdir)
    ran_pip = "pip" in error.args or "build" in error.args
    if ran_pip and not any((source / name).exists() for name in ("pyproject.toml", "setup.py")):
        return BuildError("it has no pyproject.toml or setup.py", retry=False, no_project=True)
    killed = error.retcode < 0
    retry = killed or bool(_PASSING_TROUBLE.search(error.stdout + error.stderr))
    return BuildError(_last_lines(error), retry=retry)
