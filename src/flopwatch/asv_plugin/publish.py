"""Make `asv publish` build flopwatch's site."""

from dataclasses import replace
from pathlib import Path
from typing import Any


def install() -> None:
    from asv.commands.publish import Publish

    Publish.run = classmethod(_publish)


def _publish(
    _: object, conf: Any, range_spec: str | list[str] | None = None, pull: bool = True
) -> None:
    from asv import util
    from asv.repo import get_repo

    from flopwatch.core.console import notice
    from flopwatch.core.errors import UserError
    from flopwatch.project.config import project_of
    from flopwatch.site.build import publish_project

    try:
        project = project_of(conf)
        commits = None
        # asv's own repository object refuses a missing branch, so it is made only when needed.
        if project.repo is None or isinstance(range_spec, str):
            repo = get_repo(conf)
            if pull:
                repo.pull()
            project = replace(project, repo=Path(repo._path))
            if isinstance(range_spec, str):
                range_spec = repo.get_hashes_from_range(range_spec)
        if range_spec is not None:
            commits = set(range_spec)
        notice(f"The site is at {publish_project(project, commits)}")
    except (UserError, OSError, util.ProcessError) as error:
        raise util.UserError(str(error)) from None
