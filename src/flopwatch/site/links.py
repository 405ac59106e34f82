"""Addresses on the site. They name commits and cases, so they outlive a new build."""

import os
import re
from urllib.parse import urlencode, urlsplit

from flopwatch.analysis.events import Event
from flopwatch.analysis.shifts import Shift
from flopwatch.core.settings import SITE_URL, Project
from flopwatch.store.history import History, Runner, StoredRun


def run_key(run: StoredRun) -> str:
    return f"{run.commit[:12]}@{run.time}"


def runner_key(runner: Runner) -> str:
    return f"{runner.machine} {runner.environment}"


def chart_link(history: History, shift: Shift) -> str:
    """Lead to a series' chart, with the range between two runs shaded."""
    case, (before, after) = shift.series.case, (run_key(history.runs[run]) for run in shift.span)
    query = {
        "name": case.benchmark.name,
        "case": case.name,
        "runner": runner_key(shift.series.runner),
    }
    return f"#benchmarks?{urlencode({**query, 'before': before, 'after': after})}"


def event_link(event: Event) -> str:
    return f"#event?id={event.id}"


def site_address(project: Project) -> str | None:
    """Return the address of the site's folder, if it is known."""
    given = web_address(project.settings.site_url or os.environ.get(SITE_URL))
    return given and given.partition("#")[0].removesuffix("index.html").rstrip("/") + "/"


def web_address(url: object) -> str | None:
    """Let through only what a link may lead to: `javascript:` would run. Drop credentials."""
    try:
        if not isinstance(url, str) or urlsplit(url).scheme not in ("http", "https"):
            return None
        return re.sub("(?<=://)[^/?#]*@", "", url, count=1)
    except ValueError:
        return None
