"""Real asv, with the plugin, on a small repository."""

import json
import math
import os
import sys

import pytest
from support.repo import ADD

PLAIN = """
    import tiny

    class Plain:
        params = [1, 2]
        repeat = 3
        warmup_time = 0

        def setup(self, n):
            if n == 2:
                raise NotImplementedError("two is too many")
            self.fresh = [n]

        def time_pop(self, n):
            self.fresh.pop()  # fails unless setup precedes each call
            tiny.count()

    def track_turns():
        return tiny.TURNS
"""


def test_run_on_a_range_then_compare_and_publish(repo):
    repo.write("benchmarks/plain.py", PLAIN)
    fast, slow = repo.commit(), repo.commit(TURNS=30)
    repo.asv("run", "HEAD~2..HEAD", "-a", "rounds=3", "--record-samples")

    assert repo.measured() == {fast, slow}
    row = repo.row(fast)
    assert [len(samples) for samples in row["samples"][:2]] == [3, 3]
    assert all(map(math.isnan, row["result"][2:]))
    assert repo.row(slow)["result"][0] > 3 * row["result"][0]
    assert len(repo.row(fast, "plain.Plain.time_pop")["samples"][0]) == 3
    assert repo.row(slow, "plain.track_turns")["result"] == [30]

    (run,) = repo.entries(fast)
    cases = {case.name: case for case in run.cases}
    assert run.finished and run.purpose == "history" and "numpy" in run.libraries
    assert cases[f"{ADD}('numpy', 'float32', 10)"].work.flops == 10
    assert "absent" in cases[f"{ADD}('absent:Device', 'float32', 10)"].reason
    assert "two is too many" in cases["plain.Plain.time_pop(2)"].reason
    assert run.devices[0].ceilings.bytes_per_second > 0

    lines = repo.asv("compare", fast, slow, "--no-stats").splitlines()
    assert next(line for line in lines if f"{ADD}('numpy'" in line).startswith("| +")
    repo.asv("publish")
    assert (repo.path / ".asv/html/index.html").is_file()
    assert "No problems found" in repo.asv("check")

    repo.configure(plugins=[])  # stock asv reads all of it, and without a warning
    stock = repo.asv("compare", fast, slow) + repo.asv("show", slow)
    stock += repo.asv("publish", "-o", "stock")
    assert ADD in stock and "Error" not in stock and "Skipping" not in stock
    assert ADD in json.loads((repo.path / "stock/index.json").read_text())["benchmarks"]


@pytest.mark.long
def test_new_means_new_to_this_machine(repo):
    repo.asv("run", "NEW", "--machine", "one")
    second = repo.commit()
    repo.asv("run", "HEAD^!", "--machine", "one", "--quick")
    repo.asv("run", "NEW", "--machine", "one")
    repo.asv("run", "NEW", "--machine", "two")

    assert len(repo.entries(repo.first, "one")) == 1
    assert [run.purpose for run in repo.entries(second, "one")] == ["quick", "history"]
    assert repo.measured("two") == {repo.first, second}


def test_a_filter_leaves_the_other_cases_and_samples_can_be_appended(repo):
    repo.asv("run", "--record-samples")
    before = repo.row(repo.first)
    repo.asv("run", "-b", r"time_add\('numpy.* 1000", "--append-samples", "--profile")
    after = repo.row(repo.first)

    assert after["samples"][0] == before["samples"][0]
    assert after["samples"][1][:2] == before["samples"][1] and len(after["samples"][1]) == 4
    assert after["profile"]
    assert [len(run.cases) for run in repo.entries(repo.first)] == [6, 1]


def test_an_existing_environment_is_measured_and_stored_only_on_request(repo):
    (repo.path / "benchmarks/__init__.py").write_text(
        f"import sys; sys.path.append({str(repo.path)!r})"
    )
    said = repo.asv("run", "-E", "existing")
    assert "±" in said and "Nothing is stored" in said and "--set-commit-hash" in said
    assert not list(repo.results.glob("*/*-*"))
    repo.asv("run", "-E", f"existing:{sys.executable}", "--set-commit-hash", "HEAD")
    assert repo.row(repo.first)["result"][0] > 0


def test_interleaved_rounds_make_one_run_for_each_commit(repo):
    repo.write("benchmarks/plain.py", PLAIN)
    second = repo.commit()
    repo.asv("run", "ALL", "--interleave-rounds", "-a", "rounds=3")
    for commit in (repo.first, second):
        assert repo.row(commit)["stats_repeat"][:2] == [3, 3]
        assert repo.row(commit)["samples"] is None
        assert repo.row(commit, "plain.Plain.time_pop")["stats_repeat"][0] == 3
        assert [run.finished for run in repo.entries(commit)] == [True]


@pytest.mark.long
def test_continuous_and_find_name_the_slow_commit(repo):
    repo.commit()
    slow = repo.commit(TURNS=200)
    repo.commit()
    output = repo.asv(
        "continuous", f"{slow}^", slow, "-b", r"add.*numpy.* 10\)", "--no-stats", status=1
    )
    assert "PERFORMANCE DECREASED" in output
    assert f"regression found: {slow[:8]}" in repo.asv("find", "HEAD", "time_add")


def test_a_commit_cannot_change_the_instrument(repo):
    repo.write("instrument/__init__.py", "raise SystemExit('the commit is measuring itself')")
    changed = repo.commit()
    repo.asv("run")
    assert repo.row(changed)["result"][0] > 0


def test_each_round_has_its_own_process_and_spawn_gives_each_case_one(repo):
    note = repo.path / "pids"
    repo.write(
        "benchmarks/arrays.py",
        (repo.path / "benchmarks/arrays.py").read_text() + f"\n    def teardown(self, *case):\n"
        f"        print(__import__('os').getpid(), file=open({str(note)!r}, 'a'))\n",
    )
    for method, processes in (("auto", 2), ("spawn", 4)):
        repo.asv("run", "-b", "time_add", "--launch-method", method)
        pids = note.read_text().split()
        note.unlink()
        assert (len(pids), len(set(pids))) == (4, processes)


def test_without_the_plugin_the_missing_line_is_named(repo):
    repo.configure(plugins=[])
    repo.asv("machine", "--yes")
    env = {**os.environ, "ASV_PYTHONPATH": str(repo.path)}
    output = repo.asv("run", "-E", "existing", "-e", "-q", "-b", "time.*numpy", status=2, env=env)
    assert '"plugins": [".flopwatch.asv_plugin"]' in output


def test_a_misspelled_setting_is_named(repo):
    repo.configure(flopwatch={"requirments": "pins.txt"})
    for command in ("run", "check"):
        output = repo.asv(command, status=1)
        assert "requirments" in output and "Traceback" not in output


def test_skip_existing_does_not_take_quick_values_for_results(repo):
    repo.asv("run", "--quick")
    for _ in range(2):
        repo.asv("run", "--skip-existing")
    assert repo.row(repo.first)["stats_repeat"][0] == 2
    assert len(repo.entries(repo.first)) == 2


def test_a_quick_continuous_judges_what_it_measured(repo):
    repo.write("benchmarks/t.py", "def track_it():\n    return 1")
    repo.commit()
    repo.asv("run", "ALL", "-b", "track_it")
    repo.commit(TURNS=5)
    repo.asv("run", "-b", "track_it")
    repo.write("benchmarks/t.py", "import tiny\ndef track_it():\n    return tiny.TURNS")
    assert "DECREASED" in repo.asv("continuous", "HEAD", "-q", "-b", "track_it", status=1)


def test_a_plain_case_keeps_what_asv_promises(repo):
    repo.write(
        "benchmarks/p.py",
        """
        CALLS = []

        def time_first_call():
            assert not CALLS
            CALLS.append(1)
        vars(time_first_call).update(number=1, repeat=1, warmup_time=0)

        def track_fresh(n):
            CALLS.append(n)
            return len(CALLS)
        track_fresh.params = [1, 2]
        """,
    )
    repo.asv("run", "-b", r"^p\.")
    assert repo.row(repo.first, "p.track_fresh")["result"] == [1, 1]
    timed, tracked = (
        repo.row(repo.first, f"p.{name}") for name in ("time_first_call", "track_fresh")
    )
    assert "method" in timed["version"] and "method" not in tracked["version"]
    env = {**os.environ, "PYTHONPATH": str(repo.path)}
    table = repo.flopwatch("bench", "-b", "first_call", "--rounds=1", env=env).stdout
    assert "p.time_first_call" in table


def test_profile_shows_the_code_under_test(repo):
    table = repo.asv("profile", f"{ADD}('numpy', 'float32', 10)", "HEAD")
    (row,) = (line.split() for line in table.splitlines() if "tiny.py" in line)
    assert int(row[0]) > 1 and float(row[3]) > 0
