"""asv's environments, for the commands that stay asv's own: `check`, `setup` and `profile`."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from asv import util

from flopwatch.core.case import selection_pattern
from flopwatch.core.errors import UserError
from flopwatch.core.redaction import public_requirements, public_value
from flopwatch.measure.lock import machine_lock
from flopwatch.measure.side import profile_of
from flopwatch.project import building
from flopwatch.project.config import settings_of
from flopwatch.project.discovery import cases_of
from flopwatch.project.installation import Installation
from flopwatch.worker.plan import Plan

Original = Callable[..., Any]


def init(original: Original, env: Any, conf: Any, *args: Any) -> None:
    original(env, conf, *args)
    building.adopt(env, conf)
    try:
        settings_of(conf)
    except UserError as error:
        raise util.UserError(str(error)) from None


def public_name(
    original: Original, tool: str, python: str, needs: Any, variables: Any, build: bool = False
) -> Any:
    """The name is published. That for the `build` only leads to a folder, by its hash."""
    if not build:
        needs = public_requirements(needs)
        variables = {key: public_value(key[1], value) for key, value in variables.items()}
    return original(tool, python, needs, variables, build)


def install_project(_: Original, env: Any, conf: Any, repo: Any, commit: str) -> None:
    building.install(env, conf, repo, commit)


def profile(original: Original, conf: Any, **options: Any) -> Any:
    if name := options.get("benchmark"):  # asv puts it between ^ and $, and also compares it whole
        pattern = selection_pattern(name)
        options["benchmark"] = name if pattern == name else f"(?:{pattern})"
    with machine_lock():
        return original(conf, **options)


def profiled_results(_: Original, benchmarks: Any, env: Any, **options: Any) -> Any:
    """Return as much of asv's Results as `asv profile` reads."""
    ((name, description),) = benchmarks.items()
    every = cases_of(description, env._default_benchmark_timeout)
    cases = [every[index] for index in benchmarks.benchmark_selection[name] or [0]]
    with tempfile.TemporaryDirectory(prefix="flopwatch-") as scratch:
        suite = Installation(env, benchmarks._conf, "", Path(scratch)).suite
        record = profile_of(suite.side(cases, Plan()), cases)
    if not record:
        raise UserError(f"{name} fails or is skipped; `asv run --show-stderr` says why")
    return SimpleNamespace(get_profile=lambda _: record)
