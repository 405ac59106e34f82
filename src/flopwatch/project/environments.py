"""Which of asv's environments a command uses."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from asv import environment

from flopwatch.core.console import notice
from flopwatch.core.errors import UserError
from flopwatch.project.building import adopt

_OLDEST = 3, 10
_RUNNING = "{}.{}".format(*sys.version_info)
_TOOLS = {
    "rattler": "pip install py-rattler pyyaml",
    "uv": "pip install uv",
    "conda": "put conda on the path",
}


def version_of(python: str) -> tuple[int, ...]:
    """Read an entry of "pythons". One that names no minor version counts as the running one."""
    found = re.fullmatch(r"(?:pypy)?(\d+)\.(\d+)[\w.]*", python)
    return tuple(map(int, found.groups())) if found else sys.version_info[:2]


def is_too_old(python: str) -> bool:
    return version_of(python) < _OLDEST


def environments_of(conf: Any, specs: Sequence[str] = (), *, existing: bool = False) -> list[Any]:
    """Return those that can be made. An `existing` Python cannot install other commits.

    `specs` are asv's `--environment`.
    """
    conf.environment_type = conf.environment_type or "virtualenv"
    found, troubles = [], dict[str, str]()
    for spec in specs or [conf.environment_type]:
        made, lacking = _made_by(conf, spec if specs else None)
        found += made
        troubles |= lacking
    reasons = "; ".join(f"{python} {why}" for python, why in troubles.items())
    if not found:
        raise UserError(
            f"no environment can be made: {reasons or 'the configuration excludes them all'}."
            f" Install one, or take this Python with `-E virtualenv:{_RUNNING}`"
        )
    if reasons:
        notice(f"Left out: {reasons}.")
    if not (existing or all(env.can_install_project() for env in found)):
        raise UserError(
            "an existing Python cannot install other commits. `flopwatch compare` takes two as"
            " --base-python and --head-python, and `asv run` one with --set-commit-hash"
        )
    for env in found:
        adopt(env, conf)
    return found


def one_environment(conf: Any, specs: Sequence[str]) -> Any:
    """Prefer the running Python, which is known to work."""
    return min(environments_of(conf, specs), key=lambda env: env.python != _RUNNING)


def _made_by(conf: Any, spec: str | None) -> tuple[list[Any], dict[str, str]]:
    """Return the environments that work, and what is wrong with the other Pythons."""
    if named := re.fullmatch(r"(\w+)-py([\w.]+)(-.*)?", spec or ""):
        listed, pythons = _called(conf, named[0], named[1], named[2]), list[str]()
    else:
        tool, _, python = (spec or conf.environment_type).partition(":")
        pythons = [python] if python else list(map(str, conf.pythons))
        _require_tool(tool, pythons)
        listed = _listed(conf, spec)
        if tool == "existing" or not all(env.can_install_project() for env in listed):
            return listed, {} if listed else {python: "does not start"}
        pythons = [each for each in pythons if python or not _is_excluded(conf, tool, each)]
    states = dict.fromkeys(pythons, "is not on the path") | {
        e.python: _trouble_of(e) for e in listed
    }
    working = [env for env in listed if not states[env.python]]
    return working, {f"Python {name}": why for name, why in states.items() if why}


def _called(conf: Any, name: str, tool: str, python: str) -> list[Any]:
    """The configuration may lack it, if another `-E` has made it."""
    _require_tool(tool, [python])
    usual = _listed(conf, None)
    for env in (*usual, *_listed(conf, f"{tool}:{python}")):
        if env.name == name:
            return [env]
    known = ", ".join(env.name for env in usual) or "none"
    raise UserError(f"no environment {name}; the configuration has {known}")


def _listed(conf: Any, spec: str | None) -> list[Any]:
    try:
        return list(environment.get_environments(conf, spec and [spec], verbose=False))
    except environment.EnvironmentUnavailable as error:
        raise UserError(str(error)) from None


def _is_excluded(conf: Any, tool: str, python: str) -> bool:
    entries = environment.iter_matrix(tool, [python], conf)
    return all(entry["python", None] != python for entry in entries)


def _require_tool(tool: str, pythons: Sequence[str]) -> None:
    try:
        if tool:
            environment.get_environment_class_by_name(tool)
        program = os.environ.get("CONDA_EXE", tool) if tool == "conda" else tool
        if tool not in ("uv", "conda") or shutil.which(program):
            return
    except environment.EnvironmentUnavailable as error:
        if tool not in _TOOLS:
            raise UserError(str(error).strip()) from None
    usable = (python for python in pythons if _starts(f"python{python}") and not is_too_old(python))
    python = _RUNNING if _RUNNING in pythons else next(usable, _RUNNING)
    raise UserError(
        f"the environments need {tool}, which is not installed. Either {_TOOLS[tool]},"
        f" or do without it by `-E virtualenv:{python}`"
    )


def _trouble_of(env: Any) -> str | None:
    if is_too_old(env.python):
        return "is older than {}.{}, which flopwatch needs".format(*_OLDEST)
    if env.tool_name != "virtualenv" or Path(env._path, "bin", "python").exists():
        return None
    if _starts(env._executable):
        return None
    if env.python != _RUNNING:
        return "does not start"
    env._executable = sys.executable  # a version manager has put a dead end on the path
    return None


def _starts(program: str) -> bool:
    found = shutil.which(program)
    return bool(found and subprocess.run([found, "-Ic", ""], capture_output=True).returncode == 0)
