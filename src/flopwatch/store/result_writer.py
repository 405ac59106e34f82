"""Bring asv's result file up to date with a logged run."""

import itertools
import json
import math
from pathlib import Path
from typing import Any

import msgspec
lazy from asv_runner.statistics import compute_stats

from flopwatch.core.case import case_name
from flopwatch.core.errors import UserError
from flopwatch.core.records import CaseResult
from flopwatch.store.asv_files import keep_aside, other_version, write_json
from flopwatch.store.entries import Run
from flopwatch.store.log import log_path
from flopwatch.store.mending import mended_results
from flopwatch.store.merge_results import Results, StoredResults, written
from flopwatch.store.merge_rows import Cell, Quality, Row, merge_rows
from flopwatch.store.result_file import VERSION, Axes
from flopwatch.store.stored_json import Damaged, read_object

_STATISTICS = "ci_99_a", "ci_99_b", "q_25", "q_75", "number", "repeat"
_COLUMNS = (
    *("result", "params", "version", "started_at", "duration"),
    *(f"stats_{name}" for name in _STATISTICS),
    *("samples", "profile"),
)


class Extras(msgspec.Struct, frozen=True):
    """What asv's file holds and the log does not. The tables are by benchmark.

    `header` is JSON, since the log would drop its nulls.
    """

    header: str
    axes: dict[str, Axes] = {}
    record_samples: bool = False
    append_samples: bool = False
    durations: dict[str, float] = {}
    profiles: dict[str, str] = {}


def result_path(results_dir: Path, machine: str, environment: str, commit: str) -> Path:
    return log_path(results_dir, machine, environment, commit).with_suffix(".json")


def stored_results(path: Path) -> tuple[Results | None, list[str]]:
    """Return what can be used of a file, and what is wrong with the rest."""
    problems: list[str] = []
    try:
        content = read_object(path) if path.exists() else None
        if content and isinstance(version := content.get("version"), int) and version != VERSION:
            raise UserError(other_version(path, VERSION))
        mended = content is not None and mended_results(content, problems.append)
        return StoredResults(b"", mended).whole if mended else None, problems
    except Damaged as reason:
        return None, [str(reason)]


def write_results(results_dir: Path, run: Run, extras: Extras) -> None:
    path = result_path(results_dir, run.machine, run.environment, run.commit)
    old, problems = stored_results(path)
    if problems:
        keep_aside(path, problems[0])
    rows = dict(old.rows) if old else {}
    cases = {case.name: case for case in run.cases}
    for name, axes in extras.axes.items():
        earlier = rows.get(name)
        same = earlier and earlier.shared.get("version") == run.versions[name]
        row = _row(name, axes, cases, run, extras, earlier if same else None)
        merged = merge_rows(earlier, row) if earlier and row.cells else row
        if row.cells and not (earlier and merged.cells == earlier.cells):
            rows[name] = merged
    durations = {**(old.header.get("durations") or {})} if old else {}
    durations |= {name: x for name, x in extras.durations.items() if name.startswith("<")}
    header = {**json.loads(extras.header), "durations": durations, "version": VERSION}
    columns = tuple(dict.fromkeys((*_COLUMNS, *(old.columns if old else ()))))
    write_json(path, written(Results(header, columns, rows, {})), compact=True)


def _row(
    name: str, axes: Axes, cases: dict[str, CaseResult], run: Run, extras: Extras, old: Row | None
) -> Row:
    # What a quick run or a part of one found fills only the gaps.
    quality = Quality.GOOD if run.finished and run.purpose != "quick" else Quality.SINGLE_CALL
    cells = {}
    for params in itertools.product(*axes):
        if case := cases.get(case_name(name, params)):
            earlier = old.cells.get(params) if old and extras.append_samples else None
            columns = _columns(case, earlier.columns.get("samples") if earlier else None)
            if not extras.record_samples:
                columns.pop("samples", None)
            cells[params] = Cell(columns, run.started or run.time, quality)
    shared = {
        "version": run.versions[name],
        "started_at": run.started,
        "duration": extras.durations.get(name),
        "profile": extras.profiles.get(name) or (old and old.shared.get("profile")),
    }
    return Row(axes, cells, {key: value for key, value in shared.items() if value is not None})


def _columns(case: CaseResult, earlier: list[float] | None) -> dict[str, Any]:
    if case.status != "ok":
        return {"result": math.nan} if case.status == "skipped" else {}
    if case.number is None:  # it is not timed
        value = case.value or 0.0
        return {"result": int(value) if value.is_integer() and abs(value) < 2**53 else value}
    samples = [*(earlier or ()), *case.samples]
    value, found = compute_stats(samples, case.number)
    statistics = {f"stats_{name}": _rounded(found[name]) for name in _STATISTICS}
    return {"result": value, "samples": samples, **statistics}


def _rounded(figure: float) -> float:
    return figure if isinstance(figure, int) else float(f"{figure:.5g}")
