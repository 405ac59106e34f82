"""Histories as released versions wrote them. They are never regenerated, and must always open."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from flopwatch.store import log
from flopwatch.store.completion import completed_commits

FORMAT_1 = Path(__file__).with_name("format-1")


def test_format_1_opens_whole():
    logs = [log.read(path) for path in FORMAT_1.glob("*/*.jsonl")]
    assert not any(each.problems for each in logs)
    kinds = Counter(type(entry).__name__ for each in logs for entry in each.entries)
    assert kinds == {"Run": 5, "BuildFailure": 1, "Removal": 1, "Confirmation": 1}
    assert len(completed_commits(FORMAT_1 / "runner", ())) == 4

    program = Path(sys.executable).with_name("flopwatch")
    command = [program, "regressions", "--results", FORMAT_1, "--format", "json"]
    report = json.loads(subprocess.run(command, capture_output=True, cwd="/").stdout)
    assert (report["read"]["values"], report["read"]["left_out"]) == (16, [])
    (event,) = report["events"]
    assert (event["after"][:8], event["cause"], len(event["series"])) == ("37033416", "code", 3)
