"""The commits and benchmarks that the arguments of `asv run` choose."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from asv import results, util
from asv.console import log
from asv.repo import NoSuchNameError

from flopwatch.core.errors import UserError
from flopwatch.store.completion import Completion, completed_commits
from flopwatch.store.log import log_path
from flopwatch.store.result_writer import stored_results


def chosen_commits(
    conf: Any, repo: Any, machine: str, filters: Sequence[str], options: Mapping[str, Any]
) -> list[str]:
    spec, known = options.get("range_spec"), None
    match spec:
        case None | "HEAD":
            names = ["HEAD"] if spec else conf.branches
            try:
                commits = list(dict.fromkeys(map(repo.get_hash_from_name, names)))
            except NoSuchNameError as name:
                raise UserError(f"Unknown branch {name} in configuration") from None
        case list():
            commits = spec
        case "EXISTING":
            commits = list(results.get_existing_hashes(conf.results_dir))
        case "NEW":  # asv would count any machine's results, and any part of a run
            known = completed_commits(Path(conf.results_dir, machine), filters)
            commits = repo.get_new_branch_commits(conf.branches, known)
        case "ALL":
            commits = repo.get_new_branch_commits(conf.branches, [])
        case "TAGS":
            commits = list(repo.get_tags())[::-1]
        case _ if spec.startswith("HASHFILE:"):
            commits = _listed(repo, spec.removeprefix("HASHFILE:"))
        case _:
            commits = repo.get_hashes_from_range(spec)
    if period := options.get("date_period"):
        commits = repo.filter_date_period(commits, period, known)
    return list(util.pick_n(commits, steps) if (steps := options.get("steps")) else commits)


def _listed(repo: Any, name: str) -> list[str]:
    commits = []
    for word in (sys.stdin.read() if name == "-" else Path(name).read_text("utf-8-sig")).split():
        try:
            commits.append(repo.get_hash_from_name(word))
        except NoSuchNameError:
            log.warning(f"Unknown commit hash {word} in input file")
    return commits


def has_results(results_dir: Path, machine: str, environment: str, commit: str) -> bool:
    """The values of a quick or interrupted run are no results."""
    path = log_path(results_dir, machine, environment, commit)
    return path.with_suffix(".json").exists() and not Completion(path).is_provisional()


def existing_benchmarks(
    path: Path, benchmarks: Mapping[str, Any], *, successful: bool, failed: bool
) -> set[str]:
    """Return those that a result file has in their present version, of the kinds asked for."""
    stored, _ = stored_results(path)
    return {
        name
        for name, row in (stored.rows if stored else {}).items()
        if name in benchmarks and row.shared.get("version") in (None, benchmarks[name]["version"])
        if (failed if any(not cell.columns for cell in row.cells.values()) else successful)
    }
