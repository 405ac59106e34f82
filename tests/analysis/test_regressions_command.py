import json

import pytest
from support.history import noisy
from support.repo import Repo

from flopwatch.store.entries import BuildFailure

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
    assert (event["state"], event["cause"]) == ("new", "unknown")
    (series,) = event["series"]
    assert (series["name"], series["machine"]) == (NAME, "=it's|one")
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


def test_exit_status(stored):
    repo = Repo(stored.root)
    assert "no results" in repo.flopwatch("regressions", "--results=results", status=2).stderr
    stored.use_repository(3)
    stored.file(1, {"time_a": 1.0})
    stored.note(BuildFailure, 0, hours=99, reason="no setup.py yet", retry=False)
    repo.write("asv.conf.json", '{"version": 1, "project": "p", "repo": "."}')
    assert "No open regressions" in repo.flopwatch("regressions").stdout
    stored.note(BuildFailure, 2, reason="a syntax error", retry=False)
    assert "could not be built: a syntax error" in repo.flopwatch("regressions", status=1).stdout
