"""flopwatch in a new virtual environment, away from this checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.repo import Repo
from support.workflows import ROOT, action_step, shell

from flopwatch.core.git import git

CASE = "axpby.Axpby.time_axpby('numpy', 'float32', 10)"
SOURCE = ".github/actions/flopwatch/requirements.txt"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree, committed in a repository of its own."""
    path = tmp_path_factory.mktemp("clone")
    ignored = [line.rstrip("/") for line in (ROOT / ".gitignore").read_text().split()]
    shutil.copytree(ROOT, path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git", *ignored))
    git(path, "init", "-q")
    git(path, "add", "-A")
    git(path, "commit", "-q", "-m", "all")
    return path


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
    subprocess.run(build, cwd=clone, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def install(line, temp):
    """Run the workflows' own installing step, with `line` as flopwatch's source."""
    Repo(temp).write(SOURCE, f"# a comment\n{line}\n")
    step = action_step("Install flopwatch")
    variables = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "RUNNER_TEMP": str(temp),
        "GITHUB_PATH": str(temp / "path"),
        "PIP_COMPILE": "false",
    }
    return shell(step["run"], temp, {**os.environ, **variables})


def test_the_wheel_has_every_source_file_once_and_the_extras(clone, wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        metadata = archive.read(next(name for name in names if name.endswith("METADATA"))).decode()
    assert len(names) == len(set(names))
    assert {name.removeprefix("src/") for name in git(clone, "ls-files", "src").split()} < set(
        names
    )
    assert {"torch", "cupy", "opencl", "vulkan"} <= set(
        re.findall("Provides-Extra: (.*)", metadata)
    )


def test_with_no_source_the_step_says_what_to_write(tmp_path):
    done = install("", tmp_path)
    assert done.returncode and f"Add a line to {SOURCE}" in done.stdout


@pytest.mark.long
def test_bench_and_a_builtin_repository_work(clone, tmp_path):
    """pip makes a wheel of the repository, and installs that."""
    done = install(f"git+{clone.as_uri()}", tmp_path)
    assert done.returncode == 0, done.stdout
    lab = Repo(tmp_path / "lab")
    lab.path.mkdir()

    def flopwatch(*args):
        program = f"{(tmp_path / 'path').read_text().strip()}/flopwatch"
        done = subprocess.run([program, *args], cwd=lab.path, text=True, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    report = flopwatch("bench", "-b", r"time_axpby\(.* 10\)", "--rounds=1", "--format=json")
    statuses = {case["name"]: case["status"] for case in json.loads(report)["cases"]}
    assert statuses.pop(CASE) == "ok" and set(statuses.values()) == {"skipped"}

    lab.git("init", "-q")
    assert SOURCE in flopwatch("init", "--builtin").splitlines()[-3]
    pins = (lab.path / "benchmarks/requirements.txt").read_text()
    lab.write("benchmarks/requirements.txt", re.search("numpy==.*\n", pins)[0])
    lab.git("add", "-A")
    lab.git("commit", "-q", "-m", "Track")
    # The kernel that runs is the repository's, not the installation's.
    next(tmp_path.glob("flopwatch/lib/*/site-packages/flopwatch_ops/numpy.py")).unlink()
    assert "1 measured, 0 skipped, 0 failed" in flopwatch("track", "-b", CASE)
    assert lab.measured() and (lab.path / ".asv/html/index.html").exists()
    assert lab.git("status", "--porcelain") == ""
