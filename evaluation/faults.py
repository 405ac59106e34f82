"""Kill `flopwatch track` and `asv run` at random moments, and count what is lost or left."""

import argparse
import json
import math
import random
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil

from evaluation.workspace import ROOT, Workspace
from flopwatch.report.document import Format, Table, show
from flopwatch.store import log
from flopwatch.store.completion import completed_commits
from flopwatch.store.stored_json import Damaged, read_object

PLAIN = "def time_plain():\n    sum(range(1000))\n\ntime_plain.warmup_time = 0\n"
MARK = "FLOPWATCH_FAULT_RUN"


def stored(results: Path) -> tuple[set[object], int]:
    """Return a name for each good value and log entry, and the number of damaged files or lines."""
    held: set[object] = set()
    damaged = 0
    for path in results.rglob("*.json"):
        try:
            rows = read_object(path).get("results", {})
        except Damaged:
            damaged += 1
            continue
        for name, row in rows.items():
            good = (i for i, v in enumerate(row[0] or ()) if v is not None and math.isfinite(v))
            held.update((path.name, name, index) for index in good)
    for path in results.rglob("*.jsonl"):
        found = log.read(path)
        held.update(entry.id for entry in found.entries)
        damaged += len(found.problems)
    return held, damaged


def left_over() -> int:
    """Count the processes that still carry our mark after two seconds."""
    for _ in range(40):
        count = sum(MARK in (p.info["environ"] or ()) for p in psutil.process_iter(["environ"]))
        if not count:
            break
        time.sleep(0.05)
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = random.Random(args.seed)

    project = ROOT / "tests/support/project"
    space = Workspace("faults", {path.name: path for path in project.glob("[a-z]*")})
    (space.path / "benchmarks/plain.py").write_text(PLAIN)
    (space.path / "pins.txt").write_text(f"numpy=={np.__version__}\n")
    conf = json.loads((ROOT / "asv.conf.json").read_text())
    conf |= {"build_command": [], "uninstall_command": [], "install_command": ["python install.py"]}
    conf |= {"flopwatch": {"requirements": "pins.txt"}, "matrix": {"env": {"FAULTS": "1"}}}
    space.configure("asv", **conf)
    results = space.path / ".asv/results-asv"
    commits = {space.commit()}
    space.run("flopwatch", "track")
    commits.add(space.commit())
    span = space.run("flopwatch", "track").seconds

    counts: Counter[str] = Counter()
    while counts["kills"] < args.kills:
        before, _ = stored(results)
        if rerun := rng.random() < 0.5:
            process = space.start("asv", "run", marks={MARK: "1"})
        else:
            commits.add(space.commit())
            process = space.start("flopwatch", "track", marks={MARK: "1"})
        start = time.monotonic()
        try:
            process.communicate(timeout=rng.uniform(0.1, 1.1 * span))
            span = time.monotonic() - start
        except subprocess.TimeoutExpired:
            process.send_signal(rng.choice([signal.SIGKILL] * 2 + [signal.SIGTERM, signal.SIGINT]))
            process.communicate()
            counts["kills"] += 1
            counts["of them during a rerun" if rerun else "of them during track"] += 1
        after, damaged = stored(results)
        counts["values or log entries lost"] += len(before - after)
        counts["damaged files or lines"] += damaged
        counts["processes left"] += left_over()
        if rng.random() < 0.1 or counts["kills"] == args.kills:
            space.run("flopwatch", "track")
            (machine,) = (path for path in results.iterdir() if path.is_dir())
            counts["commits left incomplete by the next track"] += len(
                commits - completed_commits(machine, ())
            )
    rows = [(name, str(count)) for name, count in counts.items()]
    show(Format.TEXT, [Table(("measure", "count"), rows, right=[1])], None)


if __name__ == "__main__":
    main()
