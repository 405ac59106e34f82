"""Histories as released versions wrote them. They are never regenerated, and must always open."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from flopwatch.store import log
from flopwatch.store.completion import completed_commits

FORMAT_1 = Path(__file__).with_name("format-1")
PAIRED = Path(__file__).with_name("format-1-paired")


def regressions(results):
    program = Path(sys.executable).with_name("flopwatch")
    command = [program, "regressions", "--results", results, "--format", "json"]
    return json.loads(subprocess.run(command, capture_output=True, cwd="/").stdout)


def test_format_1_opens_whole():
    logs = [log.read(path) for path in FORMAT_1.glob("*/*.jsonl")]
    assert not any(each.problems for each in logs)
    kinds = Counter(type(entry).__name__ for each in logs for entry in each.entries)
    assert kinds == {"Run": 5, "BuildFailure": 1, "Removal": 1, "Confirmation": 1}
    assert len(completed_commits(FORMAT_1 / "runner", ())) == 4

    report = regressions(FORMAT_1)
    assert (report["read"]["values"], report["read"]["left_out"]) == (16, [])
    (event,) = report["events"]
    assert (event["after"][:8], event["cause"], len(event["series"])) == ("37033416", "code", 3)


def test_format_1_with_pairs_and_a_nightly_part_opens_whole():
    report = regressions(PAIRED)
    assert (report["read"]["values"], report["read"]["left_out"]) == (8, [])
    events = [(e["after"][:8], e["cause"], e["confirmed"]) for e in report["events"]]
    assert events == [("54b8f7a0", "environment", False), ("dcabd313", "code", True)]
