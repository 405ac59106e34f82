"""What came later wins, whichever machine's clock is ahead or behind."""

import json
import shutil
import subprocess
import sys
import time

import pytest
from support.fleet import Fleet
from support.repo import Repo

HOUR = 3600
# Runs a program of this environment with the clock set off by some seconds.
SKEWED = """
import datetime, runpy, sys, time
skew, seconds, nanoseconds = int(sys.argv[1]), time.time, time.time_ns
time.time, time.time_ns = lambda: seconds() + skew, lambda: nanoseconds() + skew * 10**9
sys.argv = sys.argv[2:]
import asv.runner, types
class Skewed(datetime.datetime):
    now = staticmethod(lambda zone=None: datetime.datetime.fromtimestamp(time.time(), zone))
asv.runner.datetime = types.SimpleNamespace(**{**vars(datetime), "datetime": Skewed})
runpy.run_path(sys.executable.rpartition("/")[0] + "/" + sys.argv[0], run_name="__main__")
"""
SUITE = "import os\ndef track_cost():\n    return int(os.environ['COST'])\n"


@pytest.fixture
def pair(repo, tmp_path, monkeypatch):
    """A runner, and a clone elsewhere that shares its results."""
    monkeypatch.setenv("FLOPWATCH_MACHINE", "runner")
    repo.write("benchmarks/arrays.py", SUITE)
    repo.first = repo.commit()
    (tmp_path / "fleet").mkdir()
    repo.git("remote", "add", "origin", str(Fleet(tmp_path / "fleet").remote))
    return repo, Repo(shutil.copytree(repo.path, tmp_path / "other"))


@pytest.fixture
def measure(monkeypatch):
    def measure(repo, cost, skew=0, command=("flopwatch", "track")):
        monkeypatch.setenv("COST", str(cost))
        skewed(repo, skew, *command)

    return measure


def skewed(repo, skew, *command):
    subprocess.run([sys.executable, "-c", SKEWED, str(skew), *command], cwd=repo.path, check=True)


def remove(repo, skew):
    skewed(repo, skew, "asv", "rm", "-y", f"commit_hash={repo.git('rev-parse', 'HEAD')}")


def sync(*repos):
    for repo in repos:
        repo.flopwatch("sync")


def costs(repo):
    files = repo.results.glob("*/*-*.json")
    return [json.loads(path.read_text())["results"]["arrays.track_cost"][0][0] for path in files]


def values_read(repo):
    return json.loads(repo.flopwatch("regressions", "--format", "json").stdout)["read"]["values"]


@pytest.mark.parametrize(("remover", "rerun"), [(HOUR, 0), (-HOUR, -HOUR)])
@pytest.mark.long
def test_a_run_before_a_removal_goes_and_one_after_it_stays(pair, measure, remover, rerun):
    runner, other = pair
    measure(runner, 1)
    sync(runner, other)
    remove(other, remover)
    sync(other, runner)
    assert not costs(runner)
    measure(runner, 2, rerun)
    sync(runner, other)
    assert costs(runner) == costs(other) == [2] and values_read(other) == 1
    assert "Nothing new" in runner.flopwatch("track").stdout


def test_a_run_that_the_remover_never_saw_stays(pair, measure):
    runner, other = pair
    measure(runner, 1, HOUR)
    sync(runner, other)
    remove(other, HOUR)
    shutil.rmtree(runner.results)
    measure(runner, 2)
    sync(other, runner, other)
    assert costs(runner) == costs(other) == [2] and values_read(other) == 1
    assert "Nothing new" in runner.flopwatch("track").stdout


@pytest.mark.parametrize("remover", [HOUR, -HOUR])
def test_results_of_stock_asv_go_and_come_back_with_no_log(pair, measure, remover):
    runner, other = pair
    runner.configure(plugins=[])
    runner.asv("machine", "--yes", "--machine", "runner")
    stock = ("asv", "run", "--machine", "runner")
    measure(runner, 1, command=stock)
    sync(runner, other)
    remove(other, remover)
    sync(other, runner)
    assert not costs(runner)
    measure(runner, 2, command=stock)
    sync(runner)
    assert costs(runner) == [2] and values_read(runner) == 1


def test_a_run_outlives_a_tombstone_that_has_only_a_date(pair, measure):
    runner, _ = pair
    measure(runner, 1)
    (log,) = runner.results.glob("*/*.jsonl")
    run = json.loads(log.read_text())
    tombstone = {key: run[key] for key in ("format", "machine", "environment", "commit")}
    tombstone |= {"kind": "removal", "id": "x", "time": int(time.time() + HOUR) * 1000}
    log.write_text(f"{json.dumps(run)}\n{json.dumps(tombstone)}\n")
    measure(runner, 2)
    sync(runner)
    assert costs(runner) == [2] and values_read(runner) == 1
    assert "Nothing new" in runner.flopwatch("track").stdout


def test_a_rerun_wins_after_the_clock_was_set_back(pair, measure):
    runner, _ = pair
    measure(runner, 1)
    sync(runner)
    measure(runner, 2, -HOUR, ("asv", "run"))
    sync(runner)
    assert costs(runner) == [2]
    assert [run.cases[0].value for run in runner.entries(runner.first)] == [1, 2]
