"""format-1/ was written by flopwatch 0.1. Every later version must open it as it is."""

from pathlib import Path

import pytest

from flopwatch.analysis.findings import analyse_project
from flopwatch.analysis.project import bare_project
from flopwatch.site.build import build_site


def test_a_history_of_the_first_format_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    findings = analyse_project(bare_project(Path(__file__).with_name("format-1")))
    reading = findings.history.reading
    assert (reading.values, reading.removed, reading.left_out) == (5, 1, ())
    (event,) = findings.events
    assert (event.after.hash[:8], event.cause, event.confirmed) == ("69f6eba0", "code", True)
    assert event.shifts[0].ratio == pytest.approx(18.1, abs=0.1)
    assert event.shifts[0].series.case.work.flops == 1000
    build_site(findings, tmp_path / "html")
    assert b"69f6eba0" in (tmp_path / "html/regressions.xml").read_bytes()
