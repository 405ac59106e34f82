"""What it costs to publish a history, beside stock `asv publish`, and to open the first page.

    python -m evaluation.site RESULTS

RESULTS is a real results folder. The figures in the docs are from that of django/django-asv
(MIT, by David Smith and contributors).
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import typer
from playwright.sync_api import sync_playwright

from evaluation.made_history import VALUES_PER_RUN, make_history, make_repository
from flopwatch.core.units import metric
from flopwatch.report.document import Format, Table, show
from flopwatch.store.result_file import read_result

_MACHINES = 3


@dataclass(frozen=True)
class _Cost:
    cpu_seconds: float
    peak_bytes: int


def _publish(root: Path, *, plugin: bool) -> _Cost:
    """Run `asv publish`. The CPU time includes its child processes."""
    conf = json.loads((root / "asv.conf.json").read_text())
    conf["plugins"] = [".flopwatch.asv_plugin"] * plugin
    conf["html_dir"] = "ours" if plugin else "stock"
    (root / "asv.conf.json").write_text(json.dumps(conf))
    asv = Path(sys.executable).with_name("asv")
    with subprocess.Popen([asv, "publish"], cwd=root, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"asv publish failed in {root}")
    unit = 1 if sys.platform == "darwin" else 1024
    return _Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit)


def find_chromium() -> str | None:
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def _first_page(html: Path) -> tuple[int, float, int]:
    """Return the bytes loaded, the seconds until the overview is painted, and the errors."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page()
        loaded: list[str] = []
        errors: list[object] = []
        page.on("request", lambda request: loaded.append(request.url))
        page.on("console", lambda message: errors.append(message))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((html / "index.html").as_uri())
        page.wait_for_selector("main[aria-busy=false] .runner")
        painted = (
            "new Promise(r => requestAnimationFrame(() => setTimeout(() => r(performance.now()))))"
        )
        seconds = page.evaluate(painted) / 1000
    size = sum(Path(url.removeprefix("file://")).stat().st_size for url in loaded)
    return size, seconds, len(errors)


def _with_stand_in_repository(results: Path, root: Path) -> None:
    """Stock asv needs the commits, so copy the results onto empty commits of the same dates."""
    shutil.copytree(results, root / "results")
    paths = [p for p in root.glob("results/*/*.json") if p.name != "machine.json"]
    files = {
        path: (file.commit_hash, int(file.date or 0))
        for path in paths
        for file in [read_result(path)]
    }
    dates = dict(sorted(files.values(), key=lambda pair: pair[1]))
    made = make_repository(root, [date // 1000 for date in dates.values()])
    stand_ins = dict(zip(dates, made, strict=True))
    for path, (commit, _) in files.items():
        path.write_bytes(path.read_bytes().replace(commit.encode(), stand_ins[commit].encode()))


def _make(root: Path, values: int) -> None:
    """One commit in fifty changes twenty of the cases by up to 30%."""
    commits = -(-values // (_MACHINES * VALUES_PER_RUN))
    rng = np.random.default_rng(0)
    changes = np.ones((commits, VALUES_PER_RUN))
    for row in changes[25::50]:
        row[rng.choice(VALUES_PER_RUN, 20, replace=False)] = rng.uniform(0.8, 1.3)
    factors = changes.cumprod(axis=0)
    make_history(root, _MACHINES, commits, lambda number: factors[number])


def _rows(label: str, root: Path, ours: _Cost) -> Iterator[tuple[str, ...]]:
    stock = _publish(root, plugin=False)
    saved = f"{ours.cpu_seconds:.1f} s, {stock.cpu_seconds / ours.cpu_seconds:.1f}x less"
    yield label, "CPU time", "4x less", saved, f"{stock.cpu_seconds:.1f} s"
    yield label, "Peak memory", "under 1 GB", *(metric(c.peak_bytes, "B") for c in (ours, stock))
    size, seconds, errors = _first_page(root / "ours")
    page = f"{metric(size, 'B')}, {seconds:.2f} s, {errors} errors"
    yield label, "First page", "under 500 kB and 1 s, no error", page, ""


def main(results: Path, values: int = 2_500_000) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        real, small, large = (Path(scratch, name) for name in ("real", "small", "large"))
        _with_stand_in_repository(results, real)
        rows = list(_rows("real", real, _publish(real, plugin=True)))
        _make(small, values // 10)
        _make(large, values)
        tenth, whole = (_publish(root, plugin=True) for root in (small, large))
        rows += _rows(f"made, {values:,} values", large, whole)
        growth = f"{whole.cpu_seconds / tenth.cpu_seconds:.1f}x"
        rows.append(("made", "CPU time for 10x the values", "at most 10x", growth, ""))
    show(
        Format.TEXT, [Table(("History", "Measure", "Target", "flopwatch", "stock asv"), rows)], None
    )


if __name__ == "__main__":
    typer.run(main)
