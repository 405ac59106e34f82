"""Benchmarks that misbehave, and runs that are killed."""

import signal

import pytest
from support.processes import assert_gone, wait_for
from support.repo import ADD

MISBEHAVING = """
    import os, sys, time
    from flopwatch import DeviceBenchmark
    from .arrays import Add as _Add

    def misbehave(how):
        while how == "hang":
            print("still here", flush=True)
            time.sleep(0.01)
        if how == "flood":
            for _ in range(100):
                sys.stdout.write("x" * 1_000_000)
            raise ValueError("drowned")
        if how == "crash":
            os.kill(os.getpid(), 11)

    WAYS = ["hang", "flood", "crash", "none"]

    def time_plain(how):
        misbehave(how)

    time_plain.params = WAYS

    class OnDevice(_Add):
        params = (["numpy"], ["float32"], [10], WAYS)
        track_error = None

        def setup(self, device, dtype, size, how):
            super().setup(device, dtype, size)

        def time_add(self, device, dtype, size, how):
            misbehave(how)
            super().time_add(device, dtype, size)
"""


def test_a_hang_a_flood_and_a_crash_each_cost_one_case(repo):
    repo.write("benchmarks/bad.py", MISBEHAVING)
    options = "--quick", "-b", "^bad", "-a", "timeout=2", "-e"
    output = repo.asv("run", *options, status=2)

    assert len(output) < 300_000
    cases = repo.entries(repo.first)[0].cases
    for hang, flood, crash, fine in (cases[:4], cases[4:]):
        assert "timed out" in hang.reason
        assert "drowned" in flood.reason
        assert "Segmentation fault" in crash.reason
        assert fine.status == "ok"


def add_blocking_benchmark(repo):
    """It runs last, says which processes it has, and waits as long as that file exists."""
    flag = repo.path / ".asv/waiting"
    repo.write(
        "benchmarks/zz.py",
        f"""
        import os, pathlib, subprocess, time
        from .arrays import Add as _Add

        class Last(_Add):
            params = (["numpy"], ["float32"], [10])
            track_error = None

            def teardown(self, *case):
                flag = pathlib.Path({str(flag)!r})
                if flag.exists():
                    child = subprocess.Popen(["sleep", "600"])
                    flag.write_text(f"{{os.getpid()}} {{child.pid}}")
                while flag.exists():
                    time.sleep(0.02)
        """,
    )
    repo.write(".asv/waiting", "")
    return flag


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_killed_run_keeps_its_work_and_track_completes_the_commit(repo, number):
    flag = add_blocking_benchmark(repo)
    with repo.start("asv", "run") as run:
        pids = wait_for(flag.read_text).split()
        run.send_signal(number)
        assert "Traceback" not in "".join(run.communicate())
    assert_gone(pids)
    if number == signal.SIGKILL:  # the next command that writes takes in its journal
        repo.asv("run", "-b", "just-discover")
    assert repo.row(repo.first)["result"][0] > 0 and not repo.entries(repo.first)[0].finished

    flag.unlink()
    repo.flopwatch("track")
    assert repo.row(repo.first)["stats_repeat"][0] == 2
    assert repo.row(repo.first, "zz.Last.time_add")["result"][0] > 0
    assert repo.entries(repo.first)[-1].finished


def test_a_second_run_waits_and_says_for_whom(repo):
    flag = add_blocking_benchmark(repo)
    with repo.start("asv", "run", "-b", "zz") as first:
        wait_for(flag.read_text)
        with repo.start("asv", "run", "-b", ADD) as second:
            try:
                assert f"process {first.pid}" in second.stderr.readline()
            finally:
                flag.unlink()
            first.communicate()
            second.communicate()
    assert repo.row(repo.first)["result"][0] > 0
    assert repo.row(repo.first, "zz.Last.time_add")["result"][0] > 0


def test_find_takes_a_hang_for_the_regression(repo):
    hang = repo.commit(TURNS=10**12)
    repo.commit()
    repo.configure(default_benchmark_timeout=2)
    assert f"found: {hang[:8]}" in repo.asv("find", "HEAD", r"time_add\('numpy.* 10\)")


def test_a_setup_cache_that_hangs_while_printing_times_out(repo):
    chatty = "def setup_cache():\n    while True: print('x' * 999)\ndef track_it(cache): pass"
    repo.write("benchmarks/c.py", chatty)
    repo.asv("run", "-b", "track_it", "-a", "timeout=1", status=2)
    assert "timed out" in repo.entries(repo.first)[0].cases[0].reason
