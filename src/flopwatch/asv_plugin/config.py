"""Read asv's configuration file."""

from pathlib import Path
from typing import Any

from flopwatch.errors import UserError
from flopwatch.settings import Project, Settings, parse_settings

_NAMES = ("asv.conf.json", "asv.conf.jsonc")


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
    except (util.UserError, ValueError, TypeError) as error:
        raise UserError(f"{found}: {error}") from None
    return conf, project_of(conf, found)


def load_project(path: Path | None = None) -> Project:
    return load_conf(path)[1]


def settings_of(conf: Any) -> Settings:
    return parse_settings(getattr(conf, "flopwatch", {}))


def project_of(conf: Any, path: Path | None = None) -> Project:
    """Describe a loaded configuration. Without `path`, asv has already entered its folder."""
    path = path or find_config() or Path(_NAMES[0]).absolute()
    root = path.parent
    repo = root / conf.repo
    return Project(
        config=path,
        name=conf.project,
        repo=repo.resolve() if repo.is_dir() else None,
        branches=tuple(branch or "HEAD" for branch in conf.branches),
        benchmark_dir=root / conf.benchmark_dir,
        results_dir=root / conf.results_dir,
        html_dir=root / conf.html_dir,
        env_dir=root / conf.env_dir,
        project_url=None if conf.project_url == "#" else conf.project_url,
        commit_url=None if conf.show_commit_url == "#" else conf.show_commit_url,
        regressions_thresholds=conf.regressions_thresholds,
        regressions_first_commits=conf.regressions_first_commits,
        settings=settings_of(conf),
    )
