"""Read asv's configuration file."""

import difflib
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
lazy from asv import config, util

from flopwatch.core.errors import UserError
from flopwatch.core.git import GitError, git_bytes, top_of
from flopwatch.core.settings import Project, Settings, check_patterns, parse_settings

_DATA_DIR = "FLOPWATCH_DATA_DIR"
_NAMES = ("asv.conf.json", "asv.conf.jsonc")


class _Keys(msgspec.Struct):
    """Those of asv's keys that flopwatch computes with. asv checks none of them."""

    project: str
    repo: str
    branches: list[str | None]
    benchmark_dir: str
    results_dir: str
    html_dir: str
    env_dir: str
    project_url: str | None
    show_commit_url: str | None
    regressions_thresholds: dict[str, Annotated[float, msgspec.Meta(ge=0, le=sys.float_info.max)]]
    regressions_first_commits: dict[str, str | None]
    plugins: list[str]


def _config_in(folder: Path) -> Path | None:
    return next(filter(Path.is_file, (folder / name for name in _NAMES)), None)


def _configs_around() -> list[Path]:
    """Take the nearest one above in this repository, or else those that it has anywhere."""
    here = Path.cwd()
    if found := _config_in(here):
        return [found]
    try:
        top = top_of(here)
    except GitError:
        return []
    above = (_config_in(folder) for folder in here.parents if folder.is_relative_to(top))
    if found := next(filter(None, above), None):
        return [found]
    patterns = [f":(glob)**/{name}" for name in _NAMES]
    installed = ":(glob,exclude)**/site-packages/**"  # asv's own template is there
    listed = git_bytes(top, "ls-files", "-zco", "--exclude-standard", "--", *patterns, installed)
    folders = dict.fromkeys((top / name).parent for name in os.fsdecode(listed).split("\0")[:-1])
    every = list(filter(None, map(_config_in, folders)))
    return [path for path in every if path.is_relative_to(here)] or every


def find_config(path: Path | None = None) -> Path | None:
    """Return `path`, or else the configuration that belongs to the current folder, if any does."""
    if path is not None:
        return path.absolute()
    if len(found := _configs_around()) > 1:
        raise UserError(f"choose one with --config: {', '.join(map(os.path.relpath, found))}")
    return next(iter(found), None)


def load_conf(path: Path | None) -> tuple[Any, Project]:
    """Return asv's own configuration object, and the same as a Project."""

    found = find_config(path)
    if found is None:
        raise UserError("there is no asv.conf.json here; `flopwatch init` writes one")
    try:
        conf = config.Config.load(str(found))
    except (util.UserError, ValueError) as error:
        raise UserError(f"{found}: {error}") from None
    except TypeError:
        raise UserError(f'{found} must hold a JSON object with "version": 1') from None
    if folder := os.environ.get(_DATA_DIR):
        conf.env_dir, conf.results_dir = (
            str(Path(folder, n).absolute()) for n in ("env", "results")
        )
    return conf, project_of(conf, found)


def load_project(path: Path | None = None) -> Project:
    return load_conf(path)[1]


def settings_of(conf: Any) -> Settings:
    for key in vars(conf).keys() - {"flopwatch"}:
        if difflib.SequenceMatcher(None, key.lower(), "flopwatch").ratio() > 0.85:
            raise UserError(f'the configuration has the key "{key}"; spell it "flopwatch"')
    return parse_settings(getattr(conf, "flopwatch", {}))


def project_of(conf: Any, path: Path | None = None) -> Project:
    """Describe a loaded configuration. Without `path`, asv has already entered its folder."""
    path = path or _config_in(Path.cwd()) or Path(_NAMES[0]).absolute()
    try:
        keys = msgspec.convert(vars(conf), _Keys, strict=False)  # asv takes "0.1" for a threshold
    except msgspec.ValidationError as error:
        raise UserError(f"{path}: {error}") from None
    check_patterns("regressions_thresholds", keys.regressions_thresholds)
    check_patterns("regressions_first_commits", keys.regressions_first_commits)
    root = path.parent
    repo = root / keys.repo
    return Project(
        config=path,
        name=keys.project,
        repo=repo.resolve() if repo.is_dir() else None,
        branches=tuple(branch or "HEAD" for branch in keys.branches),
        benchmark_dir=root / keys.benchmark_dir,
        results_dir=root / keys.results_dir,
        html_dir=root / keys.html_dir,
        env_dir=root / keys.env_dir,
        project_url=None if keys.project_url == "#" else keys.project_url,
        commit_url=None if keys.show_commit_url == "#" else keys.show_commit_url,
        regressions_thresholds=keys.regressions_thresholds,
        regressions_first_commits=keys.regressions_first_commits,
        settings=settings_of(conf),
    )


def project_for(config: Path | None, results: Path | None) -> Project:
    """Describe the results that a command was pointed at, with or without a configuration."""
    if results is None:
        return load_project(config)
    if config or len(_configs_around()) == 1:
        return replace(load_project(config), results_dir=results.absolute())
    return bare_project(results.absolute())


def bare_project(results: Path) -> Project:
    """Use asv's defaults, and the current folder's repository if it has the commits."""
    here = Path.cwd()
    return Project(
        config=here / "asv.conf.json",
        name="",
        repo=here,
        branches=("HEAD",),
        benchmark_dir=here / "benchmarks",
        results_dir=results,
        html_dir=here / "html",
        env_dir=here / "env",
        project_url=None,
        commit_url=None,
        regressions_thresholds={},
        regressions_first_commits={},
        settings=Settings(),
    )
