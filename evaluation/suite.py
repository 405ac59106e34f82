"""The default suite: its time and memory, and its numbers beside other stopwatches."""

import argparse
import random
import re
import statistics
import threading
import timeit
from collections.abc import Callable, Iterator
from functools import partial

import psutil

from benchmarks.elementwise import Arithmetic
from benchmarks.matmul import Matmul
from evaluation.workspace import Workspace
from flopwatch.core import units
from flopwatch.core.bundled import bundled
from flopwatch.core.case import select
from flopwatch.core.console import Progress
from flopwatch.devices import open_device
from flopwatch.measure.rounds import Rounds, measure
from flopwatch.project.discovery import local_suite
from flopwatch.report.document import Format, Table, show
from flopwatch.worker.plan import Plan

Row = tuple[str, str, str]
ALONE = 24


def peak_memory(action: Callable[[], object]) -> int:
    """Return the most memory that our descendants held at once, looking five times a second."""
    peak, over = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not over.wait(0.2):
            try:
                children = psutil.Process().children(recursive=True)
                peak = max(peak, sum(child.memory_info().rss for child in children))
            except psutil.Error:
                continue

    threading.Thread(target=watch, daemon=True).start()
    action()
    over.set()
    return peak


def whole_suite() -> Iterator[Row]:
    space = Workspace.of_this_project("suite")
    space.install(space.commit())
    seconds = []
    memory = peak_memory(lambda: seconds.append(space.run("asv", "run").seconds))
    yield "The default suite in asv run", "under 300 s", f"{seconds[0]:.0f} s"
    yield "Its memory, all processes", "under 4 GB", units.metric(memory, "B")


def alone_and_together() -> Iterator[Row]:
    """The rounds of the suite and of the lone cases alternate, since the machine drifts."""
    launch, cases = local_suite(bundled("benchmarks"))
    suite = Rounds(launch, cases, Plan())
    with Progress("The suite", suite.total) as progress:
        suite.run_round(progress)
        timed = [c for c in cases if c.timed and (found := suite.result(c)) and found.value]
        lone = {c: Rounds(launch, [c], Plan()) for c in random.Random(1).sample(timed, ALONE)}
        for _ in range(suite.total):
            for rounds in (*lone.values(), suite):
                rounds.run_round(progress)
    gaps = []
    for case, rounds in lone.items():
        alone, together = rounds.result(case), suite.result(case)
        assert alone and alone.value and together and together.value
        gaps.append(abs(alone.value / together.value - 1))
    median = f"{statistics.median(gaps):.1%}"
    yield f"A case alone against in the suite, median of {ALONE}", "under 5%", median


def other_stopwatches() -> Iterator[Row]:
    """Time the same bound method with timeit, or with torch's timer for torch, before and after."""
    import torch
    from torch.utils import benchmark

    launch, cases = local_suite(bundled("benchmarks"))
    for device in ("numpy", "torch-cpu"):
        for kind, operation, size in (
            *((Arithmetic, "add", size) for size in (10, 10**4, 10**6)),
            (Matmul, "matmul", 256),
        ):
            params = device, "float32", size
            instance = kind()
            instance._attach(open_device(device), params, operation)
            instance.setup(*params)
            scope = {"call": getattr(instance, f"time_{operation}")}

            def theirs(statement: str, scope: dict[str, object], device: str) -> float:
                if device == "torch-cpu":
                    threads = torch.get_num_threads()
                    timer = benchmark.Timer(statement, globals=scope, num_threads=threads)
                    return float(timer.blocked_autorange().median)
                plain = timeit.Timer(statement, globals=scope)
                number = max(1, plain.autorange()[0] // 10)
                return statistics.median(plain.repeat(9, number)) / number

            peer = partial(theirs, f"call{params}", scope, device)
            chosen = select(cases, [re.escape(f"time_{operation}{params}")])
            before = peer()
            ours = measure(launch, chosen, Plan(ceilings=False), "flopwatch").results[0].value
            assert ours
            other = (before + peer()) / 2
            yield (
                f"{operation}{params} against {'timeit' if device == 'numpy' else 'torch'}",
                "within 10% or 100 ns",
                f"{units.seconds(ours)} and {units.seconds(other)}, {units.change(ours / other)}",
            )


def main() -> None:
    parts = {"suite": whole_suite, "alone": alone_and_together, "stopwatches": other_stopwatches}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    rows = [row for name, part in parts.items() if only in (None, name) for row in part()]
    show(Format.TEXT, [Table(("measure", "target", "measured"), rows)], None)


if __name__ == "__main__":
    main()
