"""A value comes from its own commit's code, in a comparison and in the history."""

import json
import os
import platform
import shutil

import numpy as np
import pytest
from support.repo import Repo

COST = "import tiny\ndef track_cost():\n    return tiny.TURNS\n"
ON_PATH = "import os, sys\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), '..'))\n"


def ratios(repo, *args, **options):
    args = "compare", *args, "-b", "^own", "--format", "json"
    report = json.loads(repo.flopwatch(*args, status=1, **options).stdout)
    return [round(case["ratio"], 6) for case in report["cases"]]


def stored(repo, *commits):
    return [repo.row(commit, "own.track_cost")["result"][0] for commit in commits]


@pytest.mark.parametrize("way", ["sys.path", "ASV_PYTHONPATH"])
def test_a_path_to_the_working_tree_leads_to_the_commit(repo, way):
    env = {**os.environ, **({} if way == "sys.path" else {way: str(repo.path)})}
    repo.write("benchmarks/own.py", ON_PATH * (way == "sys.path") + COST)
    head = repo.commit(TURNS=2)
    assert ratios(repo, "HEAD~", "HEAD", env=env) == [2]
    repo.asv("run", "ALL", "-b", "^own", env=env)
    assert stored(repo, repo.first, head) == [1, 2]


def test_a_side_that_was_just_built_has_the_variables_of_one_that_was_kept(repo):
    source = "import os\ndef track_size():\n    return len(str(os.environ))\n"
    repo.write("benchmarks/own.py", source)
    repo.asv("run", "HEAD^!", "-b", "^own")
    repo.commit(TURNS=2)
    done = repo.flopwatch("compare", "HEAD~", "HEAD", "-b", "^own", "--format", "json")
    assert [case["ratio"] for case in json.loads(done.stdout)["cases"]] == [1]


def test_code_that_is_loaded_from_the_working_tree_stops_the_command(repo):
    repo.write(
        "benchmarks/own.py",
        """
        import importlib.util, pathlib
        def track_cost():
            path = pathlib.Path(__file__).parents[1] / "tiny.py"
            spec = importlib.util.spec_from_file_location("tiny", path)
            spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
            return module.TURNS
        """,
    )
    repo.set(TURNS=2)
    error = repo.flopwatch("compare", "HEAD", "-b", "^own", status=2).stderr
    assert "loads tiny.py from the working tree" in error
    assert "loads tiny.py" in repo.asv("run", "-b", "^own", status=1)


def test_a_child_process_and_a_list_of_modules_are_the_commits_too(repo):
    repo.write(
        "benchmarks/own.py",
        """
        import pathlib, pkgutil, subprocess, sys
        ROOT = pathlib.Path(__file__).parents[1]

        def track_child():
            script = "import tiny; print(tiny.TURNS)"
            return int(subprocess.check_output([sys.executable, "-c", script], cwd=ROOT))

        def track_modules():
            return len(list(pkgutil.iter_modules([str(ROOT / "plugins")])))
        """,
    )
    repo.write("plugins/one.py", "")
    repo.commit()
    repo.write("plugins/two.py", "")
    repo.set(TURNS=2)
    assert ratios(repo, "HEAD") == [2, 2]


def test_in_a_git_hook_the_users_index_is_left_alone(repo):
    repo.write("benchmarks/own.py", COST)
    repo.set(TURNS=2)
    repo.git("add", "-A")
    state = repo.git("status", "--porcelain", "--branch")
    hook = {"GIT_DIR": str(repo.path / ".git"), "GIT_INDEX_FILE": str(repo.path / ".git/index")}
    assert ratios(repo, "HEAD", env={**os.environ, **hook}) == [2]
    assert repo.git("status", "--porcelain", "--branch") == state


def test_no_temporary_file_or_cache_serves_two_commits(repo):
    repo.write(
        "benchmarks/own.py",
        """
        import os, pathlib, tempfile, tiny

        def cached(folder):
            path = pathlib.Path(folder, "compiled")
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.write_text(str(tiny.TURNS))
            return int(path.read_text())

        def track_cost():
            return cached(os.environ.get("NUMBA_CACHE_DIR", os.path.dirname(__file__)))

        def track_temporary():
            return cached(tempfile.gettempdir())

        def track_user():
            return cached(os.environ["XDG_CACHE_HOME"] + "/own")
        """,
    )
    head = repo.commit(TURNS=2)
    assert ratios(repo, "HEAD~", "HEAD") == [2, 2, 2]
    repo.asv("run", "ALL", "-b", "own.track_cost")
    assert stored(repo, repo.first, head) == [1, 2]


@pytest.fixture
def kernels(repo, tmp_path):
    """A submodule that holds the cost, in a project that runs from its checkout."""
    upstream = Repo(tmp_path / "upstream")
    upstream.write("tiny.py", "TURNS = 1\n")
    upstream.git("init", "-q")
    upstream.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(upstream.path), "kernels")
    repo.write("benchmarks/own.py", ON_PATH + COST.replace("import", "from kernels import"))
    repo.first = repo.commit()
    return Repo(repo.path / "kernels")


@pytest.mark.long
def test_an_edit_in_a_submodule_is_compared_committed_or_not(repo, kernels):
    kernels.set(TURNS=2)
    assert ratios(repo, "HEAD") == [2]
    assert kernels.git("status", "--porcelain") == " M tiny.py"
    kernels.commit(TURNS=3)
    assert ratios(repo, "HEAD") == [3]


def test_a_checkout_that_fails_half_way_leaves_no_commit_installed(repo, kernels):
    repo.write("benchmarks/own.py", ON_PATH + COST)
    good = repo.commit()
    repo.flopwatch("track", "-b", "^own")
    kernels.commit(TURNS=5)
    repo.commit(TURNS=999)
    repo.git("submodule", "deinit", "-q", "--force", "kernels")  # its commit is now nowhere
    assert "could not be built" in repo.flopwatch("track", "-b", "^own", status=2).stdout
    repo.asv("run", f"{good}^!", "-b", "^own")
    assert stored(repo, good) == [1]


@pytest.mark.long
def test_no_commit_keeps_the_others_from_being_measured(repo):
    repo.write("benchmarks/own.py", COST + "assert tiny.TURNS != 4\n")
    repo.flopwatch("track", "-b", "^own")
    pins = f"numpy=={np.__version__}\r\nsix==1.17.0  # café\r\n"
    commits = []
    for encoding in ("utf-16", "cp1252"):
        (repo.path / "pins.txt").write_bytes(pins.encode(encoding))
        commits.append(repo.commit(TURNS=2))
    shutil.copy("/bin/sh", repo.path / "pins.txt")
    repo.commit()
    repo.git("checkout", "HEAD~", "pins.txt")
    repo.commit(TURNS=4)

    report = repo.flopwatch("track", "-b", "^own", status=1).stdout

    assert stored(repo, *commits) == [2, 2]
    assert [repo.entries(commit)[0].libraries["six"] for commit in commits] == ["1.17.0"] * 2
    assert "could not be built" in report and "1 failed" in report


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is glibc's")
def test_a_call_that_allocates_finds_its_memory_ready_in_every_round(repo):
    repo.write(
        "benchmarks/own.py",
        """
        import resource, numpy as np
        from flopwatch import DeviceBenchmark

        class Temporaries(DeviceBenchmark):
            params = (["numpy"], ["float32"], [200_000])
            rounds = 3

            def setup(self, device, dtype, size):
                self.a, self.out = self.random(size), self.output(size)
                self.faults = []

            def reference(self):
                return self.a

            def time_it(self, *params):
                before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
                self.out[:] = np.maximum(self.a.astype(float), self.a.astype(float))
                self.faults.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)

            def teardown(self, *params):
                assert min(self.faults) < 50, self.faults
        """,
    )
    assert "1 measured" in repo.flopwatch("track", "-b", "^own").stdout
