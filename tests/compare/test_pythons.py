"""`flopwatch compare` on Pythons other than those that it makes itself."""

import csv
import os
import shutil
import subprocess
import sys
import venv

import pytest
from support.pythons import require_python

SUITE = "import tiny\n\ndef time_work():\n    tiny.work()\n"
MODULE = "def prepare():\n    sum(range({}))\n\ndef work():\n    prepare()\n    sum(range(2000))\n"


def state_of(folder):
    return {path: path.lstat().st_ctime_ns for path in folder.rglob("*")}


def test_two_built_environments_are_compared_and_left_as_they_were(
    repo, verdicts, tmp_path, monkeypatch
):
    # Neither way into the working tree may lead both sides to its copy.
    monkeypatch.setenv("PYTHONPATH", f"{repo.path}:{os.environ.get('PYTHONPATH', repo.path)}")
    repo.write("benchmarks/__init__.py", f"import sys; sys.path.insert(0, {str(repo.path)!r})")
    repo.write("benchmarks/arrays.py", SUITE)
    shutil.rmtree(repo.path / ".git")
    built = tmp_path / "built"
    for name, count in (("old", 10), ("new one", 20_000)):
        venv.create(built / name, symlinks=True)
        (site,) = (built / name).glob("lib/*/site-packages")
        (site / "tiny.py").write_text(MODULE.format(count))
    before = state_of(built)
    sides = "--base-python", built / "old", "--head-python", built / "new one/bin/python"
    cases, report = verdicts(*sides, status=1)
    first = cases["arrays.time_work"]["why"][0]
    assert (first["function"], first["file"], first["in_diff"]) == ("prepare", "tiny.py", True)
    assert report["head"] == str(sides[-1]) and state_of(built) == before

    (site / "tiny.py").unlink()
    repo.write("benchmarks/__init__.py", "")
    said = repo.flopwatch("compare", "--base-python", sides[-1], *sides[2:], status=2).stderr
    assert said.splitlines()[0].endswith("No module named 'tiny' (arrays.py:1)")
    assert len(said.splitlines()) == 2


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--base-python", sys.executable], "both"),
        (["HEAD", "--base-python", sys.executable, "--head-python", sys.executable], "no revision"),
        (["--base-python", "absent", "--head-python", sys.executable], "neither a Python"),
        (["--base-python", "true", "--head-python", sys.executable], "no working Python"),
    ],
)
def test_a_wrong_side_is_refused(repo, args, words):
    assert words in repo.flopwatch("compare", *args, status=2).stderr


def test_a_plain_suite_runs_on_the_oldest_python(repo, verdicts, tmp_path):
    python = require_python("3.10")
    repo.write("benchmarks/arrays.py", SUITE)
    for name, count in (("old", 10), ("new", 20_000)):
        subprocess.run([python, "-m", "venv", "--without-pip", tmp_path / name], check=True)
        (site,) = (tmp_path / name).glob("lib/*/site-packages")
        (site / "tiny.py").write_text(MODULE.format(count))
    cases, _ = verdicts(
        "--base-python", tmp_path / "old", "--head-python", tmp_path / "new", status=1
    )
    assert cases["arrays.time_work"]["why"][0]["function"] == "prepare"


DEVICE_SUITE = """
from flopwatch import DeviceBenchmark

class Double(DeviceBenchmark):
    params = (["numpy"], ["float32"], [1000])
    metrics = ("memory",)

    def setup(self, device, dtype, size):
        self.x = self.array(size)

    def time_it(self, *case):
        return self.x + self.x
"""


def test_a_device_benchmark_runs_on_the_oldest_python_that_it_can(repo, tmp_path):
    python = tmp_path / "old/bin/python"
    subprocess.run([require_python("3.11"), "-m", "venv", "--without-pip", tmp_path / "old"])
    pip = sys.executable, "-m", "pip", "--python", python
    subprocess.run([*pip, "install", "--quiet", "numpy"], check=True)
    repo.write("benchmarks/arrays.py", DEVICE_SUITE)
    repo.asv("run", "-E", f"existing:{python}", "--set-commit-hash", "HEAD", "-b", "Double")
    rows = list(csv.DictReader(repo.flopwatch("export").stdout.splitlines()))
    assert len(rows) == 2 and all(float(row["value"]) > 0 for row in rows)
