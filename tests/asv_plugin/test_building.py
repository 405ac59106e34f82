import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from flopwatch.project.pins import usable_lines

PINS = "numpy==2.4.6  # why\n\n# a note\ncupy-cuda12x==14.0\ncupy_cuda13x[ctk]==14.0\n"


@pytest.mark.parametrize(
    ("cuda", "cupy"),
    [(None, []), (11, []), (12, ["cupy-cuda12x==14.0"]), (14, ["cupy_cuda13x[ctk]==14.0"])],
)
def test_cupy_is_installed_only_where_the_driver_can_run_it(cuda, cupy):
    assert usable_lines(PINS, cuda) == ["numpy==2.4.6", *cupy]


def test_each_commit_runs_on_its_own_pins_in_one_environment(repo):
    commits = {None: repo.first}
    for version in ("1.16.0", "1.17.0"):
        repo.write("pins.txt", f"\ufeffnumpy=={np.__version__}\r\nsix=={version}\r\n")
        commits[version] = repo.commit()
    repo.write("pins.txt", f"# a new comment\nnumpy=={np.__version__}\nsix==1.17.0\n")
    repo.commit()

    output = repo.asv("run", "ALL", "--quick")

    assert output.count("Installing the libraries") == 3
    for version, commit in commits.items():
        assert repo.entries(commit)[0].libraries.get("six") == version
    assert len({path.name[8:] for path in repo.results.glob("*/*-*.json")}) == 1


@pytest.mark.parametrize("backend", ["", pytest.param("cpu", marks=pytest.mark.long)])
def test_the_default_build_copes_with_a_dependency_and_with_older_commits(
    repo, monkeypatch, backend
):
    monkeypatch.setenv("UV_TORCH_BACKEND", backend)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    repo.configure(build_command=None, install_command=None, uninstall_command=None)
    repo.write(
        "pyproject.toml",
        """
        [build-system]
        requires = ["setuptools"]
        build-backend = "setuptools.build_meta"
        [project]
        name = "tiny"
        version = "1"
        dependencies = ["numpy"]
        [tool.setuptools]
        py-modules = ["tiny"]
        """,
    )
    packaged = repo.commit()

    for _ in range(2):
        assert "no pyproject.toml" in repo.asv("run", "ALL", "--quick")

    assert repo.measured() == {packaged}
    (noted,) = repo.entries(repo.first)
    assert "no pyproject.toml" in noted.reason and not noted.retry
    assert repo.entries(packaged)[0].libraries["numpy"] == np.__version__


def test_a_failed_build_is_reported_by_its_cause(repo):
    repo.configure(build_command=["python -c \"print('Looking'); exit('ERROR: too old')\""])
    commits = repo.first, repo.commit()
    lines = repo.asv("run", "ALL", "--quick", status=1).splitlines()
    reports = [line for line in lines if "Cannot build" in line]
    assert reports == [f"·· Cannot build {c[:8]}: ERROR: too old" for c in commits[::-1]]


def test_a_suite_with_bad_params_fails_there_alone(repo):
    shutil.copy(repo.path / "benchmarks/arrays.py", repo.path / "benchmarks/bad.py")
    path = repo.path / "benchmarks/bad.py"
    path.write_text(path.read_text().replace('["float32"]', "[float]"))
    assert "the params of a DeviceBenchmark" in repo.asv("run", "--quick", status=2)
    assert repo.row(repo.first)["result"][0] > 0


def test_pins_beside_a_configuration_in_a_subfolder_come_from_each_commit(repo):
    repo.configure(repo="..", benchmark_dir="../benchmarks", results_dir="../.asv/results")
    (repo.path / "sub").mkdir()
    repo.git("mv", "asv.conf.json", "pins.txt", "sub")
    without = repo.commit()
    repo.write("sub/pins.txt", f"numpy=={np.__version__}\nsix==1.17.0\n")
    pinned = repo.commit()
    # As on macOS, the processes that build in parallel are not forks of asv.
    script = "import multiprocessing as m; m.set_start_method('spawn'); import asv.main as a"
    args = "run", "HEAD~2..", "--quick", "--parallel=2", "--config=sub/asv.conf.json"
    repo.run("python", "-c", f"{script}; a.main()", *args)
    assert [repo.entries(c)[0].libraries.get("six") for c in (without, pinned)] == [None, "1.17.0"]


def test_asv_is_left_to_itself_in_a_mercurial_repository(repo):
    shutil.rmtree(repo.path / ".git")
    (repo.path / ".hg").mkdir()
    repo.write("benchmarks/arrays.py", "def track_one():\n    return 1\n")
    repo.asv("machine", "--yes")
    assert "1 total benchmarks" in repo.asv("run", "-E", "existing", "--quick")
    for command in ("track", "init", "sync"):
        assert "needs git" in repo.flopwatch(command, status=2).stderr
