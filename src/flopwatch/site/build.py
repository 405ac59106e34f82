"""The one site builder, behind `flopwatch site`, `flopwatch track` and `asv publish`."""

import shutil
from collections.abc import Container
from pathlib import Path

from flopwatch.analysis.findings import Findings, analyse_project
from flopwatch.core.console import notice
from flopwatch.core.settings import Project
from flopwatch.report.colours import device_colour
from flopwatch.report.events import amount_read
from flopwatch.site.benchmarks import benchmark_list
from flopwatch.site.feed import atom_feed
from flopwatch.site.links import runner_key, web_address
from flopwatch.site.overview import overview
from flopwatch.site.store import Store
from flopwatch.site.target import FEED, draft_in
from flopwatch.site.timeline import timeline
from flopwatch.store.stored_json import as_text

_STATIC = Path(__file__).with_name("static")
_NAMED = 20


def publish_project(project: Project, commits: Container[str] | None = None) -> Path:
    """Build the site in the project's `html_dir`, say what was read, and return its first page."""
    notice(build_project(project, commits))
    return project.html_dir / "index.html"


def build_project(project: Project, commits: Container[str] | None = None) -> str:
    """Build the site, and return what there is to say of the results."""
    findings = analyse_project(project, commits)
    build_site(findings, project.html_dir)
    reading = findings.history.reading
    named = [f"  {item.path}: {item.reason}" for item in reading.left_out[:_NAMED]]
    more = ["  The site lists the rest."] * (len(reading.left_out) > _NAMED)
    return as_text("\n".join([*findings.rules.warnings, amount_read(reading), *named, *more]))


def build_site(findings: Findings, target: Path) -> None:
    with draft_in(target) as draft:
        # Not copytree: an installation may be read-only, and it would copy that too.
        for source in sorted(_STATIC.rglob("*")):
            copy = draft / source.relative_to(_STATIC)
            if source.is_dir():
                copy.mkdir()
            else:
                shutil.copyfile(source, copy)
        (draft / FEED).write_bytes(atom_feed(findings))
        store = Store(draft)
        store.finish(_home(findings, store))


def _home(findings: Findings, store: Store) -> dict[str, object]:
    project, history = findings.project, findings.history
    probed = {device.name for run in history.runs for device in run.devices}
    devices = sorted({*probed, *filter(None, (case.device for case in history.cases))})
    return {
        "project": as_text(project.name),
        "projectUrl": web_address(project.project_url),
        "commitUrl": web_address(project.commit_url),
        "colours": [(name, device_colour(name)) for name in devices],
        "runners": [
            {**vars(state.runner), "key": runner_key(state.runner), "label": label}
            for state, label in zip(findings.runners, findings.labels.values(), strict=True)
        ],
        "overview": overview(findings, store),
        "benchmarks": store.put(benchmark_list(findings, store)),
        "timeline": store.put(timeline(findings, store)),
    }
