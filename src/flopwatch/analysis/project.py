"""Describe the results that a command was pointed at, with or without a configuration."""

from dataclasses import replace
from pathlib import Path

from flopwatch.asv_plugin.config import find_config, load_project
from flopwatch.settings import Project, Settings


def project_for(config: Path | None, results: Path | None) -> Project:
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
