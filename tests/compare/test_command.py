"""`flopwatch compare` on a small repository."""

import signal

import numpy as np
import pytest
from support.processes import assert_gone, wait_for
from support.repo import ADD, Repo

EVERY_KIND = """
    import functools, pathlib, time
    import tiny
    from asv_runner.benchmarks.mark import SkipNotImplemented, skip_for_params

    def time_count():
        tiny.count()

    def timeraw_count():
        return "tiny.count()", "import tiny"

    def track_turns():
        return tiny.TURNS

    def track_rate():
        return tiny.TURNS
    track_rate.unit = "items/s"

    def track_zero():
        return 0

    def track_from_zero():
        return tiny.TURNS - 1

    def mem_list():
        return [0] * (1000 * tiny.TURNS)

    def peakmem_bytes():
        b"x" * (3_000_000 * tiny.TURNS)  # less than the host has used

    class Cached:
        def setup_cache(self):
            pathlib.Path("made").write_text("here")
            return tiny.TURNS

        def track_it(self, turns):
            assert pathlib.Path("made").read_text() == "here"
            return turns

    class Fresh:
        def setup(self):
            self.items = [1]

        def time_pop(self):
            self.items.pop()
            tiny.count()

    class Skips:
        params = [1, 2, 3]

        def setup(self, n):
            if n == 1:
                raise NotImplementedError

        @skip_for_params([(2,)])
        def time_it(self, n):
            raise SkipNotImplemented("never")

    def track_odd_parameter(value):
        return tiny.TURNS if callable(value) else 1
    track_odd_parameter.params = [functools.partial(track_zero), frozenset("abcd"), "x" * 300_000]

    def time_deep(left=975):
        return left and time_deep(left - 1)

    def time_coarse():
        tiny.count()
    time_coarse.timer = lambda: 0.0

    USED = []

    def track_wants_its_own_process(n):
        USED.append(n)
        assert len(USED) == 1
        return 1
    track_wants_its_own_process.params = [1, 2]
"""
CHANGING = """
    import os, time
    import tiny

    def track_breaks():
        assert tiny.TURNS == 1, "broken <b>now</b>"
        return 1

    def track_crashes():
        return 1 if tiny.TURNS == 1 else os.abort()

    def track_hangs():
        while tiny.TURNS > 1:
            print("still here")
        return 1
    track_hangs.timeout = 2

    def track_vanishes():
        return 1 if tiny.TURNS == 1 else float("nan")

    def track_mended():
        return 1 / (tiny.TURNS - 1)

    def track_always_broken():
        raise ValueError("as ever")

    def track_fine(n):
        return 1
    track_fine.params = list(range(tiny.TURNS))

    def track_replaced(span):
        return 1
    track_replaced.params = [range(tiny.TURNS)]
"""


@pytest.mark.long
def test_every_kind_of_plain_benchmark_without_the_plugin(repo, verdicts):
    repo.configure(plugins=[])
    repo.write("benchmarks/plain.py", EVERY_KIND)
    repo.commit(TURNS=8)
    cases, _ = verdicts("HEAD~", "HEAD", "-b", "^plain", "--threshold", "20%", status=1)

    found = {name.removeprefix("plain."): case["verdict"] for name, case in cases.items()}
    odd = [found.pop(name) for name in list(found) if name.startswith("track_odd_parameter")]
    assert odd == ["slower", "same", "same"]
    slower = "time_count timeraw_count track_turns track_from_zero mem_list peakmem_bytes"
    assert found == {
        **dict.fromkeys([*slower.split(), "Cached.track_it", "Fresh.time_pop"], "slower"),
        **{f"Skips.time_it({n})": "skipped" for n in (1, 2, 3)},
        **{f"track_wants_its_own_process({n})": "same" for n in (1, 2)},
        "track_rate": "faster",
        "track_zero": "same",
        "time_deep": "same",
        "time_coarse": "inconclusive",
    }
    turns = cases["plain.track_turns"]
    assert [turns[key] for key in ("ratio", "low", "high")] == pytest.approx([8, 8, 8])
    assert turns["pairs"] == 6


def test_what_breaks_fails_the_gate_and_the_rest_is_still_reported(repo, verdicts):
    repo.write("benchmarks/c.py", CHANGING)
    repo.commit()
    repo.commit(TURNS=2)
    cases, _ = verdicts("HEAD~", "HEAD", "-b", "^c.", status=1)
    assert {name[8:]: (c["verdict"], c["fails_gate"]) for name, c in cases.items()} == {
        "breaks": ("failed", True),
        "crashes": ("failed", True),
        "hangs": ("failed", True),
        "vanishes": ("vanished", True),
        "mended": ("new", False),
        "always_broken": ("failed", False),
        "fine(0)": ("same", False),
        "fine(1)": ("new", False),
        "replaced(range(0, 1))": ("vanished", True),
        "replaced(range(0, 2))": ("new", False),
    }
    args = "compare", "HEAD~", "HEAD", "-b", "breaks|fine", "--format", "markdown"
    markdown = repo.flopwatch(*args, status=1).stdout
    assert markdown.startswith("### Fail: 1 failed, 1 new, 1 same") and r"\<b\>now" in markdown


def test_the_working_tree_is_compared_and_left_as_it_is(repo, verdicts):
    repo.set(TURNS=40)
    repo.write("pins.txt", f"numpy=={np.__version__}\nsix==1.16.0\n")
    repo.write("untracked.txt", "new")
    repo.git("add", "pins.txt")
    state = repo.git("status", "--porcelain"), repo.git("for-each-ref"), repo.git("reflog")

    cases, report = verdicts("HEAD", "--threshold", "0.2", status=1)

    assert cases[f"{ADD}('numpy', 'float32', 10)"]["verdict"] == "slower"
    assert cases[f"{ADD}('absent:Device', 'float32', 10)"]["verdict"] == "skipped"
    assert report["libraries"] == {"six": [None, "1.16.0"]}
    assert repo.git("show", f"{report['head']}:untracked.txt") == "new"
    assert state == (
        repo.git("status", "--porcelain"),
        repo.git("for-each-ref"),
        repo.git("reflog"),
    )
    assert not repo.results.exists()


@pytest.mark.long
def test_a_larger_error_is_shown_and_fails_only_beyond_its_tolerance(repo):
    repo.set(OFFSET=2e-7)
    assert "less accurate" in repo.flopwatch("compare", "HEAD", "-b", "error").stdout
    repo.set(OFFSET=1e-3)
    assert "wrong result" in repo.flopwatch("compare", "HEAD", "-b", "error", status=1).stdout


def test_what_cannot_run_has_status_2(repo):
    broken = repo.commit(TURNS="1 +")
    repo.commit(TURNS=1)
    for args, words in [
        (["nowhere"], "unknown revision nowhere"),
        ([broken], "SyntaxError"),
        (["HEAD", "-b", "nothing"], "no case matches nothing"),
        (["HEAD", "--threshold", "lots"], "such as 5%"),
    ]:
        error = repo.flopwatch("compare", *args, status=2).stderr
        assert words in error
    repo.set(TURNS=2)
    assert (
        "Nothing was compared" in repo.flopwatch("compare", "HEAD", "-b", "absent", status=2).stdout
    )


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_no_process_is_left_stopped_or_running(repo, number):
    note = repo.path / ".asv/pids"
    repo.write(".asv/pids", "")
    repo.write(
        "benchmarks/slow.py",
        f"""
        import os, time
        def time_slow():
            time.sleep(0.3)
        def setup():
            print(os.getpid(), file=open({str(note)!r}, "a"), flush=True)
        """,
    )
    with repo.start("flopwatch", "compare", "HEAD", "-b", "slow") as run:
        wait_for(lambda: len(set(note.read_text().split())) >= 2)
        run.send_signal(number)
        assert "Traceback" not in run.communicate()[1]
    assert run.returncode not in (0, 1)
    assert_gone(note.read_text().split())


@pytest.mark.long
def test_a_new_function_with_its_benchmark_does_not_hide_a_slowdown(repo, verdicts, tmp_path):
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), str(tmp_path / "shallow"))
    repo = Repo(tmp_path / "shallow")
    repo.set(TURNS="300; fresh = int")
    repo.write("benchmarks/fresh.py", "from tiny import fresh\ndef time_it():\n    fresh()")
    cases, _ = verdicts("HEAD", "--threshold", "20%", status=1, where=repo)
    assert cases["fresh.time_it"]["verdict"] == "new"
    assert cases[f"{ADD}('numpy', 'float32', 10)"]["verdict"] == "slower"
    verdicts("HEAD", "-b", "fresh", status=2, where=repo)


@pytest.mark.long
def test_a_long_hang_fails_and_a_mishap_on_the_base_hides_nothing(repo, verdicts, tmp_path):
    repo.write(
        "benchmarks/odd.py",
        f"""
        import os, time, tiny

        def track_hang():
            time.sleep(600 * (tiny.TURNS > 1))
            return 1
        track_hang.timeout = 600

        def track_mishap():
            if tiny.TURNS == 1:
                with open({str(tmp_path / "tries")!r}, "a") as tries:
                    tries.write("x")
                    if tries.tell() == 3:
                        return float("nan")
            return tiny.TURNS

        def track_once():
            if tiny.TURNS > 1 and not os.path.exists({str(tmp_path / "once")!r}):
                os.mkdir({str(tmp_path / "once")!r})
                os.abort()
            return 1
        """,
    )
    repo.commit(TURNS=2)
    cases, _ = verdicts("HEAD~", "HEAD", "-b", "^odd", "--budget", "40s", status=1)
    assert [case["verdict"] for case in cases.values()] == ["failed", "slower", "same"]
    assert "failed once on the head" in cases["odd.track_once"]["reason"]
