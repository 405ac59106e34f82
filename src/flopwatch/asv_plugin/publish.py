"""Make `asv publish` build flopwatch's site."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from asv.repo import get_repo

from flopwatch.core.console import notice
from flopwatch.project.config import project_of
from flopwatch.site.build import publish_project


def publish(
    _: object, conf: Any, range_spec: str | list[str] | None = None, pull: bool = True
) -> None:
    project = project_of(conf)
    # asv's own repository object refuses a missing branch, so it is made only when needed.
    if project.repo is None or isinstance(range_spec, str):
        repo = get_repo(conf)
        if pull:
            repo.pull()
        project = replace(project, repo=Path(repo._path))
        if isinstance(range_spec, str):
            range_spec = repo.get_hashes_from_range(range_spec)
    commits = None if range_spec is None else set(range_spec)
    notice(f"The site is at {publish_project(project, commits)}")
