"""Implementations against a baseline, from `asv run` to the site and the gate."""

import json

SUITE = """
import time
import tiny
from flopwatch import DeviceBenchmark

class Wait(DeviceBenchmark):
    params = (["numpy"], ["float32"], [1 << 18], ["slow", "quick"])
    param_names = ("device", "dtype", "size", "impl")
    baseline = {"impl": "slow"}
    metrics = ("memory",)

    def setup(self, device, dtype, size, impl):
        self.x = self.array(size)

    def time_it(self, device, dtype, size, impl):
        time.sleep(0.02 if impl == "slow" else 0.002)
        return [-self.x for _ in range(tiny.TURNS)][0]
"""


def test_a_speedup_is_stored_with_and_without_a_partner_and_memory_is_gated(repo):
    repo.write("benchmarks/rivals.py", SUITE)
    repo.configure(flopwatch={"requirements": "pins.txt", "extra_time": 0})
    head = repo.commit(TURNS=2)
    repo.asv("run", "ALL", "-b", "rivals")
    for commit in (repo.first, head):
        slow, quick = (c for c in repo.entries(commit)[-1].cases if "time_it" in c.name)
        assert slow.speedup is None and slow.error == quick.error == 0
        assert (
            quick.speedup.ratio > 2 and quick.speedup.low < quick.speedup.ratio < quick.speedup.high
        )
    assert repo.row(head, "rivals.Wait.track_it_memory")["result"][0] // 2**20 == 2

    args = "compare", "HEAD~", "HEAD", "-b", "memory.*quick", "--format=json"
    (case,) = json.loads(repo.flopwatch(*args, status=1).stdout)["cases"]
    assert (case["verdict"], round(case["ratio"], 2)) == ("slower", 2)
