"""The rule for rewriting a result file: only a finished, good value replaces a good value."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

from asv import util

from flopwatch.project.discovery import Description

_TABLES = (
    "_results",
    "_samples",
    "_stats",
    "_benchmark_params",
    "_benchmark_version",
    "_profiles",
    "_started_at",
    "_duration",
)


def snapshot(results: Any) -> Any:
    """Copy asv's Results, so that adding to one does not change the other."""
    duplicate = copy.copy(results)
    for table in _TABLES:
        setattr(duplicate, table, dict(getattr(results, table)))
    duplicate._samples = {name: copy.copy(row) for name, row in results._samples.items()}
    return duplicate


def adopt(results: Any, source: Any) -> None:
    """Make `results` show what `source` holds, from now on."""
    for table in (*_TABLES, "_stderr", "_errcode"):
        setattr(results, table, getattr(source, table))


def cells(results: Any, description: Description) -> list[tuple[Any, Any, Any]]:
    """Return the value, samples and statistics of each case of a benchmark."""
    getters = (results.get_result_value, results.get_result_samples, results.get_result_stats)
    columns = (get(description["name"], description["params"]) for get in getters)
    return list(zip(*columns, strict=True))


def merge(
    before: Any, now: Any, measured: Mapping[str, Description], is_final: Callable[[str, int], bool]
) -> Any:
    """Return the Results to save. A value that is not final only fills a gap."""
    merged = snapshot(now)
    same_version = before.get_result_keys(measured)
    for name, description in measured.items():
        if all(map(util.is_na, before._results.get(name) or ())):
            continue
        new = cells(now, description)
        wins = [not util.is_na(cell[0]) and is_final(name, i) for i, cell in enumerate(new)]
        comparable = name in same_version
        if not any(wins) and not (
            comparable and before.get_result_params(name) == description["params"]
        ):
            _copy_rows(before, merged, name, _TABLES)
        elif comparable:
            chosen = (
                fresh if win or util.is_na(old[0]) else old
                for old, fresh, win in zip(cells(before, description), new, wins, strict=True)
            )
            columns = map(list, zip(*chosen, strict=True))
            merged._results[name], merged._samples[name], merged._stats[name] = columns
            if not any(wins):
                _copy_rows(before, merged, name, ("_profiles", "_started_at", "_duration"))
    return merged


def _copy_rows(source: Any, target: Any, name: str, tables: tuple[str, ...]) -> None:
    for table in tables:
        getattr(target, table)[name] = getattr(source, table).get(name)
