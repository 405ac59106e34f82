"""Read asv's configuration file."""

import difflib
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import msgspec

from flopwatch.core.errors import UserError
from flopwatch.core.settings import Project, Settings, check_patterns, parse_settings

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


def find_config(path: Path | None = None) -> Path | None:
    """Return `path`, or else the configuration file in the current folder if there is one."""
    if path is not None:
        return path.absolute()
    return next((Path(name).absolute() for name in _NAMES if Path(name).is_file()), None)


def load_conf(path: Path | None) -> tuple[Any, Project]:
    """Return asv's own configuration object, and the same as a Project."""
    from asv import config, util

    found = find_config(path)
    if found is None:
        raise UserError("there is no asv.conf.json here; `flopwatch init` writes one")
    try:
        conf = config.Config.load(str(found))
    except (util.UserError, ValueError) as error:
        raise UserError(f"{found}: {error}") from None
    except TypeError:
        raise UserError(f'{found} must hold a JSON object with "version": 1') from None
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
    path = path or find_config() or Path(_NAMES[0]).absolute()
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
    if find_config(config):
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
