"""Calls that return their result: their time, speedups, memory and first call."""

import json
import os
import statistics
import sys
import timeit
from collections.abc import Iterator
from typing import Any

from evaluation.parts import Row, run_parts
from evaluation.workspace import Workspace
from flopwatch.core import units

_HEAD = "import numpy as np\nfrom flopwatch import DeviceBenchmark\n"
_ALLOCATING = """
class Add(DeviceBenchmark):
    params = (["numpy", "torch-cpu"], ["float32"], [100, 10_000, 100_000, 1_000_000, 20_000_000])
    metrics = ("memory",)
    def setup(self, device, dtype, size):
        self.a, self.b = self.array(size), self.array(size)
    def time_add(self, *case):
        return self.a + self.b
    def time_two(self, *case):
        return self.a + self.b, self.a * self.b
    def time_chain(self, *case):
        for _ in range(3):
            self.a * self.b
        return self.a[: self.size // 2] * 2
"""
_KNOWN = {"add": 1, "two": 2, "chain": 1}  # arrays at the peak
# One more turn is an exact share of extra work, and many make the call around them negligible.
_PLANTED = """
class Planted(DeviceBenchmark):
    sizes = [50, 700, 3000, 9000, 24_000]
    params = (["numpy", "torch-cpu"], ["float32", "float64"], sizes, [252, 240, 168, 84])
    param_names = ("device", "dtype", "size", "turns")
    baseline = {"turns": 252}
    def setup(self, device, dtype, size, turns):
        self.a, self.b, self.turns = self.array(size), self.array(size), range(turns)
    def time_it(self, *case):
        a, b = self.a, self.b
        for _ in self.turns:
            a * b
        return a
"""
_COMPILED = """
class Compiled(DeviceBenchmark):
    params = (["numpy", "torch-cpu", "opencl"], ["float32"], [10_000])
    metrics = ("first_call",)
    def setup(self, device, dtype, size):
        self.x, self.f = self.array(size), lambda x: x * x + 2 * x
        if device == "numpy":
            self.f = __import__("numba").njit(cache=True)(self.f)
        if device == "torch-cpu":
            self.f = __import__("torch").compile(self.f)
    def time_it(self, *case):
        return self.f(self.x)
"""


def bench(source: str, *args: str) -> dict[str, Any]:
    space = Workspace("real_code", {})
    (space.path / "benchmarks").mkdir()
    (space.path / "benchmarks/__init__.py").write_text(_HEAD + source)
    space.configure("asv", version=1, project="subject", repo=".")
    cases = json.loads(space.run("flopwatch", "bench", "--format=json", *args).output)["cases"]
    return {case["name"]: case for case in cases}


def _peer(device: str, size: int) -> float:
    """Time the same bound method, with the allocator of a process that has run for a while."""
    import torch
    from torch.utils import benchmark

    from flopwatch.devices import open_device

    scope: dict[str, Any] = {}
    exec(_HEAD + _ALLOCATING, scope)
    instance, params = scope["Add"](), (device, "float32", size)
    instance._attach(open_device(device), params, "add")
    instance.setup(*params)
    bytearray(30 << 20)
    statement, names = f"call{params}", {"call": instance.time_add}
    if device == "torch-cpu":
        timer = benchmark.Timer(statement, globals=names, num_threads=torch.get_num_threads())
        return float(timer.blocked_autorange(min_run_time=0.1).median)
    plain = timeit.Timer(statement, globals=names)
    number = max(1, int(0.01 / min(plain.repeat(3, 1))))
    return statistics.median(plain.repeat(9, number)) / number


def times() -> Iterator[Row]:
    """The two take turns, since the machine drifts."""
    ours: dict[str, list[float]] = {}
    theirs: dict[str, list[float]] = {}
    for _ in range(9):
        for name, case in bench(_ALLOCATING, "-b", "time_add", "--rounds=1").items():
            ours.setdefault(name, []).append(case["seconds"])
            theirs.setdefault(name, []).append(_peer(case["device"], int(name.split()[-1][:-1])))
    for name in ours:
        one, other = statistics.median(ours[name]), statistics.median(theirs[name])
        yield name, f"{units.seconds(one)} and {units.seconds(other)}, {units.change(one / other)}"


def speedups() -> Iterator[Row]:
    cases = bench(_PLANTED)
    for turns in (240, 168, 84):
        found = [case["speedup"] for name, case in cases.items() if name.endswith(f" {turns})")]
        inside = sum(each["low"] <= 252 / turns <= each["high"] for each in found)
        width = statistics.median(each["high"] / each["ratio"] - 1 for each in found)
        centre = statistics.median(each["ratio"] for each in found)
        yield (
            f"A speedup of {252 / turns:g}x",
            f"inside in {inside} of {len(found)}; median {centre:.3f}x ± {width:.1%}",
        )


def memory() -> Iterator[Row]:
    gaps: dict[str, list[float]] = {}
    for name, case in bench(_ALLOCATING, "-b", "memory").items():
        known = 4 * int(name.split()[-1][:-1]) * _KNOWN[name.split("_")[1]]
        gaps.setdefault(case["device"], []).append(abs(case["value"] - known))
    for device, found in gaps.items():
        yield f"memory on {device}", f"at most {max(found):.0f} bytes off, in {len(found)} cases"


def first_call() -> Iterator[Row]:
    os.environ["PYTHONPATH"] = f"{sys.prefix}/numba"  # where `make install` puts it
    one, other = (bench(_COMPILED, "-b", "first_call") for _ in range(2))
    for name in one:
        a, b = one[name]["value"], other[name]["value"]
        yield name, f"{units.seconds(a)} and {units.seconds(b)}, {units.change(b / a)}"


def main() -> None:
    run_parts(__doc__, times, speedups, memory, first_call)


if __name__ == "__main__":
    main()
