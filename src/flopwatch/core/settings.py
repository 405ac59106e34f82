"""A project's configuration: asv's keys that flopwatch reads, and the "flopwatch" key."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from flopwatch.core.direction import Direction
from flopwatch.core.errors import UserError

SITE_URL = "FLOPWATCH_SITE_URL"


class Accepted(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A slowdown that is known and wanted, for the cases that match `benchmarks`."""

    commit: str
    reason: str
    benchmarks: str = ""


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The "flopwatch" key of asv.conf.json."""

    requirements: str | None = None
    """The file of pinned libraries, read from each commit under test."""
    install_timeout: Annotated[float, msgspec.Meta(gt=0)] = 3600.0
    """Seconds for installing the pins. A CUDA build of torch is several gigabytes."""
    extra_time: Annotated[float, msgspec.Meta(ge=0)] | None = None
    """Seconds for the further pairs of a commit's cases that are open after the usual rounds."""
    better: dict[str, Direction] = {}
    """Which way is better, by regular expression on a case's name, where the unit misleads."""
    accepted: tuple[Accepted, ...] = ()
    renamed: dict[str, str] = {}
    """The new name of a benchmark, a class or a module, by its old one."""
    site_url: Annotated[str, msgspec.Meta(pattern="^https?://")] | None = None
    results_branch: str = "flopwatch-results"

    @property
    def extra_seconds(self) -> tuple[float, float]:
        """The least and the most. A change to a few cases then costs little beside the suite."""
        return (20.0, 60.0) if self.extra_time is None else (self.extra_time, self.extra_time)


def parse_settings(value: object) -> Settings:
    try:
        settings = msgspec.convert(value, Settings)
    except msgspec.ValidationError as error:
        known = ", ".join(Settings.__struct_fields__)
        raise UserError(f'the "flopwatch" settings are wrong: {error}. Keys: {known}') from None
    check_patterns("better", settings.better)
    check_patterns("accepted", (entry.benchmarks for entry in settings.accepted))
    return settings


def check_patterns(key: str, patterns: Iterable[str]) -> None:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise UserError(f'"{key}": {pattern} is not a regular expression ({error})') from None


@dataclass(frozen=True)
class Project:
    """What an asv configuration file says, with absolute paths.

    `repo` is None when the configuration names a URL rather than a local repository.
    """

    config: Path
    name: str
    repo: Path | None
    branches: tuple[str, ...]
    benchmark_dir: Path
    results_dir: Path
    html_dir: Path
    env_dir: Path
    project_url: str | None
    commit_url: str | None
    regressions_thresholds: dict[str, float]
    regressions_first_commits: dict[str, str | None]
    settings: Settings

    @property
    def local_repo(self) -> Path | None:
        """Where the configuration names a URL, asv keeps a mirror under the project's name."""
        mirror = self.config.parent / self.name
        return self.repo or (mirror if (mirror / "HEAD").is_file() else None)
