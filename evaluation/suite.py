"""The default suite: its time and memory, and its numbers beside other stopwatches."""

import argparse
import contextlib
import random
import re
import statistics
import threading
import timeit
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import psutil

from benchmarks.elementwise import Arithmetic
from benchmarks.matmul import Matmul
from evaluation.parts import Row, show_rows
from evaluation.workspace import Workspace
from flopwatch import DeviceBenchmark
from flopwatch.core import units
from flopwatch.core.bundled import bundled
from flopwatch.core.case import Case, select
from flopwatch.core.records import CaseResult
from flopwatch.devices import open_device
from flopwatch.measure.loop import Loop
from flopwatch.project.suite import Suite, local_suite
from flopwatch.store import log
from flopwatch.store.entries import Run
from flopwatch.worker.plan import Plan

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


def whole_suite(with_release: bool) -> Iterator[Row]:
    space = Workspace.of_this_project("suite")
    space.install(first := space.commit())

    def run(commit: str, *, released: bool = False) -> tuple[float, str]:
        seconds = []
        args = "asv", "run", f"{commit}^!"
        memory = peak_memory(lambda: seconds.append(space.run(*args, released=released).seconds))
        return seconds[0], f"{seconds[0]:.0f} s, {units.metric(memory, 'B')}"

    def touched(commit: str) -> str:
        (path,) = space.path.glob(f".asv/results-asv/*/{commit[:8]}-*.jsonl")
        entry = log.read(path).entries[-1]
        assert isinstance(entry, Run)
        verdicts = Counter(case.change.verdict for case in entry.cases if case.change)
        return ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())

    for released in (False, True)[: 1 + with_release]:  # each finds the ceilings, which it keeps
        space.run("asv", "run", f"{first}^!", "-b", r"Matmul.time.* 64\)", released=released)
        space.forget()
    if with_release:
        yield "The last release", run(first, released=True)[1]
        space.forget()
    alone, text = run(first)
    yield "With no partner", text
    for title, edit in (
        ("A commit to axpby, with no trace yet", _edit_axpby),
        ("Another", _edit_axpby),
        ("A commit to all", _edit_all),
    ):
        edit(space.path / "src/flopwatch_ops")
        seconds, text = run(commit := space.commit())
        yield title, f"{text}, {seconds / alone:.2f}x; {touched(commit)}"


def _edit_axpby(package: Path) -> None:
    """Add a statement that does nothing to each library's `axpby`."""
    for path in package.rglob("*.py"):
        pattern = r"(?s)(def axpby\(.*?:\n)"
        path.write_text(re.sub(pattern, r"\1    assert True\n", path.read_text()))


def _edit_all(package: Path) -> None:
    with (package / "__init__.py").open("a") as file:
        file.write("str()\n")


def measure(suite: Suite, cases: Sequence[Case], rounds: int) -> dict[Case, CaseResult]:
    loop = Loop(suite.side(cases, Plan({"rounds": rounds})), cases)
    loop.run("Measuring")
    return loop.results()


def alone_and_together() -> Iterator[Row]:
    """The rounds of the suite and of the lone cases alternate, since the machine drifts."""
    with local_suite(bundled("benchmarks")) as suite:
        together = [measure(suite, suite.cases, 1)]
        timed = [case for case, result in together[0].items() if case.timed and result.value]
        lone = random.Random(1).sample(timed, ALONE)
        alone = []
        for _ in range(DeviceBenchmark.rounds):
            alone.append({case: measure(suite, [case], 1)[case] for case in lone})
            together += (
                [measure(suite, suite.cases, 1)] if len(together) < DeviceBenchmark.rounds else []
            )

    def value(rounds: Sequence[Mapping[Case, CaseResult]], case: Case) -> float:
        return statistics.median(each[case].value or 0 for each in rounds)

    gap = statistics.median(abs(value(alone, case) / value(together, case) - 1) for case in lone)
    yield f"A case alone against in the suite, median of {ALONE}", f"{gap:.1%}"


def other_stopwatches() -> Iterator[Row]:
    """Time the same bound method with timeit, or with torch's timer for torch, before and after."""
    import torch
    from torch.utils import benchmark

    stack = contextlib.ExitStack()
    suite = stack.enter_context(local_suite(bundled("benchmarks")))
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
            chosen = select(suite.cases, [re.escape(f"time_{operation}{params}")])
            before = peer()
            ours = measure(suite, chosen, DeviceBenchmark.rounds)[chosen[0]].value
            assert ours
            other = (before + peer()) / 2
            yield (
                f"{operation}{params} against {'timeit' if device == 'numpy' else 'torch'}",
                f"{units.seconds(ours)} and {units.seconds(other)}, {units.change(ours / other)}",
            )


def main() -> None:
    parts: dict[str, Callable[[], Iterator[Row]]] = {
        "suite": lambda: whole_suite(args.released),
        "alone": alone_and_together,
        "stopwatches": other_stopwatches,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--released", action=argparse.BooleanOptionalAction, default=True)
    args = parser.parse_args()
    show_rows(row for name, part in parts.items() if args.only in (None, name) for row in part())


if __name__ == "__main__":
    main()
