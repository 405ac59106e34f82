import json
import math
import os
import shutil

import pytest
from support.fleet import BRANCH
from support.repo import ADD, Repo

from flopwatch.core.errors import UserError
from flopwatch.core.git import git
from flopwatch.measure.lock import machine_lock
from flopwatch.store import log
from flopwatch.store.completion import Completion
from flopwatch.store.entries import Removal


def test_results_go_both_ways_and_a_second_sync_does_nothing(fleet):
    a, b = fleet.runner(), fleet.runner()
    a.file(0, {"x": 1.0}, machine="a")
    a.listing({"x": {}})
    b.run(0, {"y": 2.0}, machine="b")
    b.listing({"y": {}})
    for runner in (a, b, a):
        runner.sync()
    assert a.shared() == b.shared() and a.values() == {"x": [1.0], "y": [2.0]}
    assert set(json.loads(a.shared()["benchmarks.json"])) == {"x", "y", "version"}
    tip = fleet.tip()
    assert not any(done.sent or done.received for done in (a.sync(), b.sync()))
    assert fleet.tip() == tip


def test_a_shallow_detached_dirty_checkout_is_not_touched(fleet, monkeypatch):
    fleet.put({"README.md": b"results"})
    a = fleet.runner("--depth=1", "--filter=blob:none")
    a.git("checkout", "-q", "--detach")
    a.git("branch", "-D", "trunk")
    a.git("config", "commit.gpgSign", "true")
    a.git("config", "core.autocrlf", "true")
    (a.root / "staged").write_text("1")
    a.git("add", "staged")
    (a.root / "staged").write_text("2")
    a.file(0, {"x": 1.0})
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.delenv(f"GIT_{name}")

    def state():
        return [a.git(*args.split()) for args in ("status -sb", "diff", "branch", "stash list")]

    before = state()
    a.sync()
    assert state() == before and not (a.root / ".git/FETCH_HEAD").exists()
    assert fleet.fresh().shared() == a.shared()
    assert git(fleet.remote, "show", f"{BRANCH}:README.md") == "results"


def test_cases_of_one_file_merge_and_what_loses_is_kept(fleet):
    a, b = fleet.runner(), fleet.runner()
    axes = [["1", "2", "3"]]
    older = a.file(0, {"x": [[1.0, 2.0, math.nan], axes, "1", 10]}).read_bytes()
    b.file(0, {"x": [[None, 2.5, 3.0], axes, "1", 20], "y": 4.0})
    for runner in (b, a, b):
        runner.sync()
    assert a.values() == b.values() == {"x(1)": [1.0], "x(2)": [2.5], "x(3)": [3.0], "y": [4.0]}
    assert [path.read_bytes() for path in a.path.glob("one/.*.old")] == [older]


def test_a_stale_listing_does_not_undo_an_edit(fleet):
    a = fleet.runner()
    a.listing({"x": {"version": "9"}})
    a.sync()
    b = fleet.fresh()
    b.listing({"x": {"version": "10"}})
    for runner in (b, a, b):
        runner.sync()
        assert json.loads(runner.shared()["benchmarks.json"])["x"] == {"version": "10"}


def test_a_begun_commit_is_still_unfinished_elsewhere(fleet):
    a = fleet.runner()
    begun = a.file(0, {"x": 1.0}).with_suffix(".jsonl")
    begun.touch()
    a.sync()
    there = fleet.fresh().path / begun.relative_to(a.path)
    assert there.with_suffix(".json").exists() and not Completion(there).commit()


@pytest.mark.parametrize("benchmarks", [None, ("x",)])
@pytest.mark.parametrize("name", [None, "one/x (copy).json"])
def test_a_removal_reaches_every_runner_and_a_later_run_survives_it(fleet, benchmarks, name):
    a = fleet.runner()
    path = a.file(0, {"x": 1.0, "y": 2.0}, name=name)
    a.sync()
    b, c = fleet.fresh(), fleet.fresh()
    a.note(Removal, 0, benchmarks=benchmarks)
    a.file(0, {"y": 2.0}, name=name) if benchmarks else path.unlink()
    for runner in (a, b, a):
        runner.sync()
    assert a.shared() == b.shared() == fleet.fresh().shared()
    assert (
        list(json.loads(path.read_text())["results"]) == ["y"] if benchmarks else not path.exists()
    )

    c.file(0, {"x": 3.0}, hours=3, name=name)
    for runner in (c, a):
        runner.sync()
    assert a.values() == {"x": [3.0], **({"y": [2.0]} if benchmarks else {})}


def test_a_deleted_file_with_no_tombstone_comes_back(fleet):
    a = fleet.runner()
    a.file(0, {"x": 1.0})
    a.sync()
    shutil.rmtree(a.path)
    a.sync()
    assert a.values() == {"x": [1.0]}


def test_real_runs_merge_into_a_file_that_stock_asv_reads_and_asv_rm_holds(repo, fleet):
    repo.git("remote", "add", "origin", str(fleet.remote))
    for size in (10, 1000):
        shutil.rmtree(repo.results, ignore_errors=True)
        repo.flopwatch("track", "-b", f"{ADD}('numpy', 'float32', {size})")
        assert "Sent" in repo.flopwatch("sync").stdout
    assert all(value > 0 for value in repo.row(repo.first)["result"][:2])
    assert len(repo.entries(repo.first)) == 2
    repo.configure(plugins=[])
    assert ADD in repo.asv("show", repo.first)

    repo.configure(plugins=[".flopwatch.asv_plugin"])
    other = fleet.fresh()
    repo.asv("rm", "-y", f"commit_hash={repo.first}")
    repo.flopwatch("sync")
    other.sync()
    assert not repo.measured() and not list(other.path.glob("*/*-*.json"))


def test_it_waits_for_a_run_on_this_machine(fleet):
    a, b = fleet.runner(), fleet.runner()
    path = a.run(0, {"x": 1.0}).relative_to(a.path)
    a.sync()
    with machine_lock():
        process = Repo(b.root).start("flopwatch", "sync", env=os.environ)
        assert "Waiting" in process.stderr.readline() and not b.shared()
    assert "received 1 file" in process.communicate()[0] and log.read(b.path / path).entries


@pytest.mark.parametrize(
    ("branch", "words"), [("trunk", "holds the project"), ("a..b", "git refuses"), ("", "refuses")]
)
def test_a_wrong_branch_is_refused(fleet, branch, words):
    a = fleet.runner()
    a.file(0, {"x": 1.0})
    conf = {"version": 1, "repo": ".", "flopwatch": {"results_branch": branch}}
    (a.root / "asv.conf.json").write_text(json.dumps(conf))
    with pytest.raises(UserError, match=words):
        a.sync()


def test_a_missing_or_unreachable_remote_is_explained(fleet):
    a = fleet.runner()
    shutil.rmtree(fleet.remote)
    with pytest.raises(UserError, match=r"remote\.git"):
        a.sync()
    a.git("remote", "remove", "origin")
    with pytest.raises(UserError, match="no remote origin"):
        a.sync()
