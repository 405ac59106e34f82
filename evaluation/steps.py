"""How well steps are found and grouped, beside asv's detector on the same series.

python -m evaluation.steps
"""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import typer
from asv.step_detect import detect_regressions, detect_steps

from evaluation.made_history import VALUES_PER_RUN, Floats, make_history, with_noise
from flopwatch.analysis.findings import Findings, analyse_project
from flopwatch.analysis.rules import DEFAULT_THRESHOLD
from flopwatch.project.config import bare_project
from flopwatch.report.document import Format, Table, show

_MARGIN = 3  # a step needs commits on both sides of it


@dataclass(frozen=True)
class _Setting:
    commits: int
    outliers: float
    noise: float = 0.02


_SETTINGS = (
    _Setting(15, 0.02),
    _Setting(30, 0.02),
    _Setting(100, 0.02),
    _Setting(100, 0.05),
    _Setting(500, 0.02),
    _Setting(15, 0.02, noise=0.05),
    _Setting(100, 0.02, noise=0.05),
)


def _analysed(values: Floats) -> Findings:
    """Store one plain benchmark for each column, and analyse the folder as a user would."""
    with tempfile.TemporaryDirectory() as scratch:
        for number, row in enumerate(values.tolist()):
            result = {
                "commit_hash": f"{number:040x}",
                "env_name": "existing",
                "date": 1_700_000_000_000 + 3_600_000 * number,
                "params": {"machine": "runner"},
                "python": "3.11",
                "requirements": {},
                "result_columns": ["result"],
                "results": {f"time_{i}": [[value]] for i, value in enumerate(row)},
                "version": 2,
            }
            Path(scratch, f"{number}.json").write_text(json.dumps(result))
        return analyse_project(bare_project(Path(scratch)))


def _ours(values: Floats) -> list[list[int]]:
    """For each series, the commits that its events blame, recovered ones included."""
    found: list[list[int]] = [[] for _ in values.T]
    for event in _analysed(values).events:
        for name in event.cases:
            found[int(name.removeprefix("time_"))].append(int(event.after.hash, 16))
    return found


def _asvs(values: Floats) -> list[list[int]]:
    series = values.T.tolist()
    jumps = (detect_regressions(detect_steps(y), DEFAULT_THRESHOLD)[2] or [] for y in series)
    return [[after for _, after, *_ in found] for found in jumps]


def _detection(setting: _Setting, series: int, rng: np.random.Generator) -> Iterator[list[str]]:
    label = f"{setting.commits} commits, {setting.noise:.0%} noise, {setting.outliers:.0%} outliers"
    flat = np.ones((setting.commits, series))
    if setting.noise == 0.02:
        at = rng.integers(_MARGIN, setting.commits - _MARGIN + 1, series)
        stepped = np.where(np.arange(setting.commits)[:, None] >= at, 1.1, 1.0)
        values = with_noise(stepped, rng, setting.noise, setting.outliers)
        shares = (
            np.mean(
                [
                    any(abs(c - true) <= 1 for c in found)
                    for found, true in zip(tool(values), at, strict=True)
                ]
            )
            for tool in (_ours, _asvs)
        )
        yield ["10% steps found within one commit", label, "95%", *(f"{s:.1%}" for s in shares)]
    values = with_noise(flat, rng, setting.noise, setting.outliers)
    shares = (np.mean([bool(found) for found in tool(values)]) for tool in (_ours, _asvs))
    yield ["Noise alone raises an event", label, "0.5%, and asv's", *(f"{s:.2%}" for s in shares)]


def _grouping(seed: int) -> list[str]:
    rng = np.random.default_rng(seed)
    slowed = np.ones(VALUES_PER_RUN)
    slowed[rng.choice(VALUES_PER_RUN, 50, replace=False)] = 1.1
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        hashes = make_history(root, 3, 60, lambda number: slowed ** (number >= 35), seed)
        findings = analyse_project(bare_project(root / "results"))
    planted = next(event for event in findings.events if event.after.hash == hashes[35])
    series = findings.history.series
    listed = sum(len(found) for s in series for found in _asvs(s.points["value"][:, None]))
    ours = f"{len(findings.events)}, with {len(planted.shifts)} series"
    return [
        "Rows for a commit that slows 50 cases on 3 machines",
        f"{len(series):,} series",
        "1",
        ours,
        str(listed),
    ]


def _creep(rng: np.random.Generator) -> list[str]:
    level = 1.004 ** np.clip(np.arange(120) - 20, 0, 80)
    values = with_noise(np.repeat(level[:, None], 50, axis=1), rng, 0.02, 0.02)
    ours = ", ".join(event.kind for event in _analysed(values).events)
    title = "Rows for 50 series that creep by 0.4% for 80 commits"
    return [title, "2% noise, 2% outliers", "one drift", ours, str(sum(map(len, _asvs(values))))]


def main(series: int = 1000, seed: int = 2027) -> None:
    rng = np.random.default_rng(seed)
    rows = [row for setting in _SETTINGS for row in _detection(setting, series, rng)]
    rows = [*sorted(rows, key=lambda row: row[0]), _grouping(seed), _creep(rng)]
    header = ("Measure", "Series", "Target", "flopwatch", "asv")
    show(Format.TEXT, [Table(header, rows, right=(3, 4))], None)


if __name__ == "__main__":
    typer.run(main)
