"""In asv's discovery: add what a DeviceBenchmark's class declares to each method's description."""

import contextlib
from typing import Any

from asv_runner import discovery

from flopwatch.core.errors import Mistake


def describe_device_benchmarks() -> None:
    stock = discovery._get_benchmark

    def described(*args: object) -> Any:
        if (found := stock(*args)) and getattr(found, "flopwatch", False):
            _describe(found)
        return found

    discovery._get_benchmark = described


def _describe(found: Any) -> None:
    from flopwatch.benchmark.declarations import baseline_of, is_cold

    benchmark, metric = found.func.__self__, getattr(found, "flopwatch_metric", None)
    if not hasattr(benchmark, "_operations"):  # a plain class shares a mixin with one
        return
    with contextlib.suppress(Mistake):  # each case then fails with it, and the others run
        if baseline := baseline_of(benchmark, found.param_names, found._params):
            found.flopwatch_baseline = [list(pair) for pair in baseline.items()]
    if metric == "device_time":
        found.rounds = benchmark.rounds
    if is_cold(benchmark, found.func) and (found.type == "time" or metric == "device_time"):
        found.flopwatch_cold = True
        found.version += "-cold"
