"""Status 0 means that the head was shown to be fine."""

import pytest

# The benchmarks read a made clock, so the ratios are exact.
OCCASIONAL = """
    import itertools, tiny

    class Calls:
        params = [4, 10, 20]
        number = 1
        now = 0.0

        def timer(self):
            return self.now

        def time_it(self, period, counts={}):
            slow = next(counts.setdefault(period, itertools.count(1))) % period == 0
            self.now += 1 + 4 * (slow and tiny.TURNS > 1)
"""
DEVICES = """
    import os, pathlib, tiny
    from flopwatch import DeviceBenchmark, Skip, Work
    from flopwatch.devices.numpy import Numpy
    from flopwatch.core.records import DeviceInfo

    NOTES = pathlib.Path({notes!r})

    class Flaky(Numpy):
        def __init__(self):
            super().__init__()
            with open(NOTES / f"opened{{tiny.TURNS}}", "a") as count:
                count.write("x")
                if (tiny.TURNS, count.tell()) in ((2, 1), (1, 3), (2, 4)):
                    raise Skip("busy")

    class Small(Numpy):
        def __init__(self):
            self.info = DeviceInfo("small", gpu=True, memory=1000, dtypes=("float32",))

    class Opens(DeviceBenchmark):
        params = (["benchmarks.devices:Flaky"], ["float32"], [1])

        def track_it(self, *params):
            return tiny.TURNS

    class Fills(Opens):
        params = (["benchmarks.devices:Small"], ["float32"], [0, 700])

        def work(self):
            return Work(bytes=self.size)

        def setup(self, *params):
            try:
                (NOTES / "taken").mkdir()
            except FileExistsError:
                if self.size:
                    (NOTES / "overdrawn").touch()
                raise MemoryError from None

        def teardown(self, *params):
            (NOTES / "taken").rmdir()
"""


def test_a_slow_call_now_and_then_is_a_cost(repo, verdicts):
    repo.write("benchmarks/o.py", OCCASIONAL)
    repo.commit(TURNS=2)
    cases, _ = verdicts("HEAD~", "HEAD", "-b", "Calls", status=1)
    assert [case["verdict"] for case in cases.values()] == ["slower"] * 3
    for key in ("ratio", "head"):
        assert [case[key] for case in cases.values()] == pytest.approx([2, 1.4, 1.2], rel=0.05)


@pytest.mark.long
def test_too_few_pairs_show_a_large_change_and_clear_nothing(repo, verdicts):
    repo.write(
        "benchmarks/few.py",
        """
        import time, tiny
        def track_large():
            time.sleep(0.7)
            return 10 * tiny.TURNS - 9
        def track_small():
            time.sleep(0.7)
            return 4 + tiny.TURNS
        """,
    )
    repo.commit(TURNS=2)
    cases, _ = verdicts("HEAD~", "HEAD", "-b", "large", "--budget", "8s", status=1)
    assert 2 <= cases["few.track_large"]["pairs"] < 6
    text = repo.flopwatch("compare", "HEAD~", "HEAD", "-b", "small", "--budget", "5s", status=2)
    for words in ("No verdict", "+20.0%", "provisional", "It would take about --budget"):
        assert words in text.stdout


@pytest.mark.long
def test_an_undecided_case_passes_only_with_a_large_slowdown_ruled_out(repo, verdicts):
    repo.write(
        "benchmarks/n.py",
        """
        import math, pathlib, tempfile
        def track_noise(spread):
            # The sides are high and low by turns. Random values would raise an alarm now and then.
            import tiny
            tally = pathlib.Path(tempfile.gettempdir(), f"tally-{spread}")
            with tally.open("a") as file:
                file.write(".")
            return math.exp(spread / 2 * (-1) ** (tally.stat().st_size + tiny.TURNS))
        track_noise.params = [0.005, 3]
        """,
    )
    repo.set(TURNS=2)
    args = "HEAD", "--budget", "6s", "--threshold", "0.001%", "-b"
    (case,) = verdicts(*args, r"noise\(3", status=2)[0].values()
    assert case["verdict"] == "inconclusive" and case["may_be_slower"]
    (case,) = verdicts(*args, r"noise\(0", status=0)[0].values()
    assert case["verdict"] == "inconclusive" and case["high"] < 1.1


def test_the_change_answers_for_what_it_does_to_the_suite(repo, verdicts):
    def suite(helper, edited, *more):
        functions = {
            "fine": "1",
            "helped": "helper()",
            "edited": edited,
            "known": "1 / 0",
            "worsened": "1 / 0 if tiny.TURNS == 1 else tiny.absent",
            **dict(more),
        }
        text = "".join(f"def track_{k}():\n    return {v}\n" for k, v in functions.items())
        repo.write("benchmarks/s.py", f"import tiny\ndef helper():\n    return {helper}\n{text}")

    suite("1", "2 / 0", ("deleted", "1"), ("muted", "1"))
    repo.commit()
    suite("tiny.absent", "3 / 0", ("added", "1 / 0"), ("muted", "float('nan')"))
    repo.set(TURNS=2)
    expected = {
        "fine": ("same", False),
        "helped": ("failed", True),
        "edited": ("failed", True),
        "known": ("failed", False),
        "worsened": ("failed", True),
        "added": ("failed", True),
        "deleted": ("removed", False),
        "muted": ("vanished", True),
    }
    cases, _ = verdicts("HEAD", "-b", "^s", status=1)
    assert {name[8:]: (c["verdict"], c["fails_gate"]) for name, c in cases.items()} == expected

    repo.commit()
    text = repo.flopwatch("compare", "HEAD~", "HEAD", "-b", "deleted").stdout
    assert text.startswith("Pass: 1 removed") and "s.track_deleted" in text
    head = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "-q", "HEAD~")
    _, report = verdicts("HEAD", head, "-b", "fine|added", status=2)
    assert report["left_out"] == ["s.track_added"]


@pytest.mark.long
def test_neither_side_is_blamed_for_a_busy_or_a_full_device(repo, verdicts, tmp_path):
    repo.write("benchmarks/devices.py", DEVICES.format(notes=str(tmp_path)))
    repo.commit(TURNS=2)
    cases, _ = verdicts("HEAD~", "HEAD", "-b", "^devices", status=1)
    assert [(case["verdict"], case["ratio"]) for case in cases.values()] == [("slower", 2)] * 3
    assert not (tmp_path / "overdrawn").exists()


@pytest.mark.long
def test_tracked_times_samples_and_a_shared_cache_are_as_in_asv(repo, verdicts):
    source = """
        import time, tiny

        def track_seconds():
            return tiny.TURNS
        track_seconds.type = "time"

        def track_samples():
            return {"samples": [1, tiny.TURNS, 9], "number": 1}

        class Cached:
            def setup_cache(self):
                time.sleep(3)
                return tiny.TURNS

            def track_a(self, turns):
                return turns
            track_a.timeout = 2.5

            def track_b(self, turns):
                return turns
    """
    repo.write("benchmarks/t.py", source)
    repo.commit(TURNS=2)
    cases, _ = verdicts("HEAD~", "HEAD", "-b", r"^t\.", status=1)
    assert [case["ratio"] for case in cases.values()] == [2] * 4
