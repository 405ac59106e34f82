"""The history's commands on real commits. The benchmarks read a made clock, so ratios are exact."""

import json
import os

import numpy as np
import pytest

SUITE = """
    import os, tiny

    class Clocked:
        number, now = 1, 0.0

        def timer(self):
            return self.now

        def time_count(self):
            self.now += (tiny.count() > 0) * tiny.TURNS * float(os.environ.get("DRAG", 1))

        def time_other(self):
            self.now += float(os.environ.get("DRAG", 1))
            tiny.__name__
"""
COUNT, OTHER = "c.Clocked.time_count", "c.Clocked.time_other"


def dragged(factor):
    return {"env": {**os.environ, "DRAG": str(factor)}}


def changes(repo, commit):
    run = repo.entries(commit)[-1]
    return run.partner, [case.change and case.change.verdict for case in run.cases]


def marks(repo, *args):
    rows = [line.split("|") for line in repo.asv("compare", *args).splitlines() if "time_" in line]
    return [(row[1].strip(), float(row[4])) for row in rows]


def test_the_code_is_told_from_the_machine_in_any_order(repo, tmp_path):
    builds = tmp_path / "builds"
    build = f"python -c \"print('{{commit}}', file=open('{builds}', 'a'))\""
    repo.configure(build_command=[build, "python -m zipfile -c {build_cache_dir}/t.zip tiny.py"])
    repo.write("benchmarks/c.py", SUITE)
    repo.write("tiny.py", (repo.path / "tiny.py").read_text() + "\ndef unused():\n    return 1\n")
    first = repo.commit("first")
    repo.write("README.md", "words")
    words = repo.commit()
    repo.write("tiny.py", (repo.path / "tiny.py").read_text().replace("return 1", "return 2"))
    elsewhere = repo.commit()
    slow = repo.commit(TURNS=2)

    repo.asv("run", f"{words}^!", "-b", "Clocked")
    done = repo.flopwatch("track", "-b", "Clocked", **dragged(3))
    repo.asv("run", f"{first}^!", "-b", "Clocked", **dragged(0.5))

    assert f"Against {elsewhere[:8]}: 1 same, 1 slower." in done.stdout
    assert changes(repo, elsewhere) == (words, ["untouched", "untouched"])
    assert changes(repo, first) == (words, ["untouched", "untouched"])
    assert sorted(builds.read_text().split()) == sorted([first, words, elsewhere, slow])
    assert [repo.row(c, COUNT)["result"] for c in (first, words, slow)] == [[0.5], [1], [6]]
    assert marks(repo, first, elsewhere) == [("", 1), ("", 1)]
    assert marks(repo, first, slow) == [("+", 2), ("", 1)]
    assert marks(repo, slow, first, "--only-changed") == [("-", 0.5)]
    events = json.loads(repo.flopwatch("regressions", "--format=json", status=1).stdout)["events"]
    assert [(e["after"], e["confirmed"]) for e in events if e["cause"] == "code"] == [(slow, True)]


@pytest.mark.long
def test_a_library_that_no_commit_chose_is_the_same_on_both_sides(repo, env_dir):
    repo.write("pins.txt", f"numpy=={np.__version__}\nsix\n")
    repo.write(
        "benchmarks/c.py", "import six\ndef track_six():\n    return int(six.__version__[2:4])"
    )
    repo.commit()
    repo.commit(TURNS=2)
    repo.flopwatch("compare", "HEAD~", "HEAD", "-b", "six")
    pinned = (path.parent for path in env_dir.glob("*/flopwatch-pins-done.txt"))
    twin = next(env for env in pinned if not (env / "asv-build-cache").exists()) / "bin/python"
    repo.run(twin, "-m", "pip", "install", "six==1.15.0")
    assert "Pass: 1 same" in repo.flopwatch("compare", "HEAD~", "HEAD", "-b", "six").stdout


def test_a_nightly_run_has_a_file_of_its_own_and_asv_rm_takes_it_too(repo):
    repo.flopwatch("track", "-b", "error")
    (log,) = repo.results.glob("*/*.jsonl")
    before = log.read_bytes()
    for _ in range(2):
        repo.flopwatch("track", "--nightly", "-b", "error")
    assert log.read_bytes() == before and len(list(repo.results.glob("*/*.jsonl"))) == 3
    assert "Read 3 values" in repo.flopwatch("regressions").stdout
    repo.asv("rm", "-y", f"commit_hash={repo.first}")
    repo.flopwatch("regressions", status=2)
