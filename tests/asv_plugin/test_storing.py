"""Nothing that was stored is lost."""

import codecs
import json
import resource

import pytest
from support.repo import ADD

from flopwatch.store.entries import BuildFailure, Removal


def spoil_reference(repo):
    path = repo.path / "benchmarks/arrays.py"
    path.write_text(path.read_text().replace("+ self.b\n", "- self.b\n"))


def test_a_wrong_result_fails_and_stores_no_time(repo):
    wrong = repo.commit(OFFSET=1)
    assert "wrong result" in repo.asv("run", status=2)
    assert repo.row(wrong)["result"][:2] == [None, None]
    assert "wrong result" in repo.entries(wrong)[0].cases[0].reason


def test_only_a_good_rerun_replaces_good_values(repo):
    repo.asv("run")
    good = repo.row(repo.first)["result"][:2]

    repo.asv("run", "--quick")
    assert repo.row(repo.first)["result"][:2] == good
    spoil_reference(repo)
    repo.asv("run", status=2)
    assert repo.row(repo.first)["result"][:2] == good
    repo.git("checkout", "benchmarks")
    repo.configure(install_command=["python -c 'raise SystemExit(3)'"])
    repo.asv("run", status=1)
    assert repo.row(repo.first)["result"][:2] == good

    repo.git("checkout", "asv.conf.json")
    repo.asv("run")
    assert repo.row(repo.first)["result"][:2] != good
    first, quick, failed, unbuilt, last = repo.entries(repo.first)
    assert [case.value for case in first.cases[:2]] == good
    assert quick.purpose == "quick" and failed.cases[0].status == "failed"
    assert isinstance(unbuilt, BuildFailure) and last.finished


def test_a_quick_run_of_a_new_version_keeps_the_old_version(repo):
    repo.asv("run", "-b", "time_add")
    good = repo.row(repo.first)
    path = repo.path / "benchmarks/arrays.py"
    path.write_text(path.read_text().replace("rounds = 2", "rounds = 2; version = '2'"))
    repo.asv("run", "--quick")
    assert repo.row(repo.first)["result"][:2] == good["result"][:2]
    repo.asv("run")
    assert repo.row(repo.first)["version"] != good["version"]


def test_rm_leaves_a_tombstone(repo):
    repo.asv("run", "--quick")
    repo.asv("rm", "-y", "benchmark=*track_error")
    repo.asv("rm", "-y", f"commit_hash={repo.first}")
    _, some, everything = repo.entries(repo.first)
    assert isinstance(some, Removal) and some.benchmarks == ("arrays.Add.track_error",)
    assert everything.benchmarks is None and not repo.measured()


def test_a_full_disk_leaves_the_earlier_file_whole(repo):
    repo.asv("run")
    path = repo.file(repo.first)
    data = json.loads(path.read_text())
    data["results"]["old.time_large"] = [[1.0], [], "x" * 100_000]
    path.write_text(json.dumps(data))
    before = path.read_bytes()

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    output = repo.asv("run", status=1, preexec_fn=small_disk)
    assert "File too large" in output and "Traceback" not in output
    assert path.read_bytes() == before and not list(path.parent.glob("*.tmp"))


def test_damaged_files_are_named_and_kept_and_the_rest_works(repo):
    second = repo.commit()
    repo.asv("run", "ALL", "--quick")
    good, folder = repo.file(repo.first), repo.file(repo.first).parent
    good.write_bytes(codecs.BOM_UTF8 + good.read_bytes().replace(b", ", b",\r\n"))
    data = json.loads(repo.file(second).read_text())
    data["results"][ADD][0][1] = {"not": "a number"}
    data["results"][ADD][data["result_columns"].index("stats_q_25")][0] = "text"
    data["results"]["old.time_odd"] = [[1.0], "no parameters"]
    flawed = repo.file(second)
    flawed.write_text(json.dumps(data))
    (folder / "machine.json").write_text("")
    (repo.results / "benchmarks.json").write_text("")
    (folder / f"{second[:8]}-other.json").write_text("null")
    (folder / "._x.json").write_bytes(b"\0\5\x16\7\xff")

    output = repo.asv("compare", "HEAD~", "HEAD")
    for named in ("machine.json", "benchmarks.json", "-other.json", "a number", f"{ADD}('numpy'"):
        assert named in output
    assert "stats_q_25" in output and "old.time_odd" in output and "entry" not in output
    assert second[:8] in repo.asv("show", "HEAD")

    cut = good.read_bytes()[:200]
    good.write_bytes(cut)
    repo.asv("run", "ALL", "--quick")
    assert flawed.with_suffix(".json.damaged").read_text() == json.dumps(data)
    assert good.with_suffix(".json.damaged").read_bytes() == cut
    assert repo.row(repo.first)["result"][0] > 0


@pytest.mark.parametrize("name", ["../out", ".hidden"])
def test_a_machine_name_cannot_leave_the_results_folder(repo, name):
    assert "name" in repo.asv("run", "--machine", name, status=1)
    assert not repo.results.exists()
