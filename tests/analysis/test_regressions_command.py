import json

import pytest
from support import history
from support.history import noisy
from support.repo import Repo

from flopwatch.store.entries import BuildFailure, now

NAME = "time_a('<b>|\x1b[31m\"é\"')"


@pytest.fixture
def regressed(stored):
    for number, value in enumerate(noisy([1] * 5 + [2] * 5)):
        stored.run(number, {NAME: value}, machine="=it's|one")
    (stored.path / "broken.json").write_text("{")
    return Repo(stored.root)


def test_json_has_the_promised_keys(stored, regressed):
    done = regressed.flopwatch("regressions", "--results", "results", "--format", "json", status=1)
    report = json.loads(done.stdout)
    (event,) = report["events"]
    assert (event["before"], event["after"]) == (stored.commit(4), stored.commit(5))
    assert (event["state"], event["cause"]) == ("ongoing", "unknown")
    (series,) = event["series"]
    assert (series["name"], series["machine"]) == (NAME, "=it's|one")
    assert (event["kind"], series["now"]) == ("step", series["new"])
    assert series["ratio"] == pytest.approx(2, rel=0.02)
    assert report["read"]["values"] == 10
    assert [item["path"] for item in report["read"]["left_out"]] == ["broken.json"]


def test_names_stay_text_in_a_terminal_and_in_markdown(regressed):
    text = regressed.flopwatch("regressions", "--results", "results", status=1).stdout
    assert "1 open regression" in text
    assert "broken.json" in text
    assert "\x1b" not in text
    markdown = regressed.flopwatch(
        "regressions", "--results=results", "--format=markdown", status=1
    )
    assert r"\<b\>\|" in markdown.stdout


def test_the_text_fits_the_terminal_and_takes_filters(stored, monkeypatch):
    name = "simulation.bench_teleoperation.TeleoperationWithContacts.time_{}"
    series = {name.format(i): noisy([1] * (5 + i) + [2 + i] * (25 - i)) for i in range(20)}
    stored.files(series, machine="a-machine-with-a-long-name-7581d8f4")
    monkeypatch.setenv("COLUMNS", "80")

    def text(*flags, status=1):
        done = Repo(stored.root).flopwatch(
            "regressions", "--results=results", *flags, status=status
        )
        return done.stdout + done.stderr

    lines = text().splitlines()
    assert max(map(len, lines)) <= 80 and len(lines) < 32
    assert name.format(19) in lines[2] and stored.commit(24)[:8] in "".join(lines[3:5])
    assert "2 open regressions" in text("-b", "time_[23]$")
    assert "3 open regressions" in text("--since", stored.commit(21)[:8])
    assert "1 open regression" in text("--since=2023-12-08", "-b", "time_1")
    calm = text("--since=30d", status=0)
    assert "No open regressions among those chosen" in calm and "leave out 20 open events" in calm
    assert "neither a date" in text("--since=yesterday", status=2)


def test_exit_status(stored, monkeypatch):
    monkeypatch.setattr(history, "START", now() - 5 * history.DAY)
    repo = Repo(stored.root)
    assert "no results" in repo.flopwatch("regressions", "--results=results", status=2).stderr
    stored.use_repository(3)
    stored.file(1, {"time_a": 1.0})
    stored.note(BuildFailure, 0, hours=99, reason="no setup.py yet", retry=False)
    repo.write("asv.conf.json", '{"version": 1, "project": "p", "repo": "."}')
    assert "No open regressions" in repo.flopwatch("regressions").stdout
    stored.note(BuildFailure, 2, reason="a syntax error", retry=False)
    assert "could not be built: a syntax error" in repo.flopwatch("regressions", status=1).stdout
