"""flopwatch on an NVIDIA GPU: right results, times beside two peers, TF32 and false alarms."""

import ast
import contextlib
import importlib
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from flopwatch.commands.bench import Selection, choose
from flopwatch.core.bundled import bundled
from flopwatch.core.case import Case
from flopwatch.core.console import notice
from flopwatch.core.machine import describe_machine
from flopwatch.core.records import CaseResult
from flopwatch.core.units import change, seconds
from flopwatch.devices import open_device
from flopwatch.devices.base import Call, Device
from flopwatch.measure.connection import probe
from flopwatch.measure.lock import machine_lock
from flopwatch.measure.loop import Loop
from flopwatch.measure.process import Launch
from flopwatch.measure.side import Side
from flopwatch.project.suite import local_suite
from flopwatch.report.devices import devices_report
from flopwatch.report.document import Block, Heading, Table, as_text
from flopwatch.worker.plan import Plan

CUDA = ("torch-cuda", "cupy")
REQUIRED = (*CUDA, "vulkan")
OVERRIDES = ("NVIDIA_TF32_OVERRIDE", "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE", "CUPY_TF32")
# TF32 keeps 10 bits of each operand, which gives an error near 1e-3. Float32 gives near 1e-6.
FLOAT32_ERROR = 1e-4
SHORTEST = 100e-6
AGREEMENT = 0.03
TIMED = (
    Selection(["Matmul.time"], dtypes=["float16", "float32", "float64"], sizes=[2000, 4000]),
    Selection(["Gram.time"], dtypes=["float32"], sizes=[4000]),
    Selection(["time_add", r"time_axpby\(", "time_copy"], dtypes=["float32"], sizes=[6 * 10**7]),
)


@dataclass(frozen=True)
class Peer:
    """`time` gives the median seconds of a call."""

    name: str
    cold: bool
    time: Callable[[Call], float]


def _do_bench(call: Call) -> float:
    from triton.testing import do_bench

    # Its events are torch's, and CuPy launches on the same default stream.
    return float(do_bench(call, return_mode="median")) / 1e3


def _cupyx_benchmark(call: Call) -> float:
    from cupyx.profiler import benchmark

    times = benchmark(call, name="call", n_repeat=200, max_duration=1).gpu_times[0]
    return float(statistics.median(times))


PEERS = (
    Peer("triton.testing.do_bench", cold=True, time=_do_bench),
    Peer("cupyx.profiler.benchmark", cold=False, time=_cupyx_benchmark),
)


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def measure(launch: Launch, cases: Sequence[Case], plan: Plan) -> list[CaseResult]:
    loop = Loop(Side(launch, plan), cases)
    with machine_lock():
        loop.run("Measuring")
    return list(loop.results().values())


class Evaluation:
    def __init__(self, rounds: int = 3) -> None:
        self._stack = contextlib.ExitStack()
        suite = self._stack.enter_context(local_suite(bundled("benchmarks")))
        self._suite, self._plan = suite.cases, Plan({"rounds": rounds})
        self._launch = suite.side([], self._plan).launch

    def gpus(self) -> tuple[list[str], list[Block]]:
        """Return the devices that are on a GPU, and the machine's description."""
        found = probe(self._launch, (*REQUIRED, "opencl"))
        return [d.name for d in found if d.gpu], devices_report(describe_machine(), found)

    def once(self, selection: Selection, **variables: str) -> Sequence[CaseResult]:
        """Run cases for one round, with further variables in the workers."""
        launch = replace(self._launch, env={**self._launch.env, **variables})
        plan = replace(self._plan, attributes={"rounds": 1})
        return measure(launch, choose(self._suite, selection), plan)

    def correctness(self, devices: Sequence[str], filters: Sequence[str] = ()) -> Iterator[Block]:
        rows, failures = [], []
        for name in devices:
            results = self.once(Selection(filters, [name]))
            count = Counter(result.status for result in results)
            figures = map(str, (count["ok"], count["skipped"], count["failed"]))
            rows.append([name, *figures, _verdict(count["ok"] > 0 and not count["failed"])])
            failures += [f"{r.name}: {r.reason}" for r in results if r.status == "failed"]
        yield Heading("Every operation against its reference")
        yield Table(
            ["device", "right", "skipped", "failed", "target: none failed"], rows, (1, 2, 3)
        )
        yield from failures

    def float32_products(self, devices: Sequence[str], size: int = 1000) -> Sequence[CaseResult]:
        """Multiply with every variable set that asks for TF32."""
        selection = Selection(["Matmul.time", "Gram.time"], devices, ["float32"], [size])
        return self.once(selection, **dict.fromkeys(OVERRIDES, "1"))

    def precision(self, devices: Sequence[str], size: int = 1000) -> Iterator[Block]:
        rows = [
            [result.name, result.reason or "", _verdict(False)]
            if result.error is None
            else [result.name, f"{result.error:.1e}", _verdict(result.error < FLOAT32_ERROR)]
            for result in self.float32_products(devices, size)
        ]
        yield Heading("Float32 products with the TF32 overrides set")
        yield Table(["case", "error", f"target: under {FLOAT32_ERROR:.0e}"], rows)

    def agreement(self, name: str, peer: Peer, timed: Sequence[Selection]) -> Iterator[Block]:
        """The peers read CUDA events, so the target is on our device time."""
        cases = [c for each in timed for c in choose(self._suite, replace(each, devices=[name]))]
        plan = replace(self._plan, cold=peer.cold)
        results = measure(self._launch, cases, plan)
        device, rows = open_device(name), []
        for case, ours in zip(cases, results, strict=True):
            if ours.value is None or ours.device_seconds is None:
                reason = ours.reason or "no device time"
                rows.append([case.name, "", "", "", f"{_verdict(False)}: {reason}"])
                continue
            with machine_lock():
                theirs = peer.time(_prepared(case, device))
            device.release()
            ratio = ours.device_seconds / theirs
            verdict = _verdict(abs(ratio - 1) <= AGREEMENT) if theirs > SHORTEST else "too short"
            figures = seconds(theirs), change(ratio), change(ours.value / theirs)
            rows.append([case.name, *figures, verdict])
        yield Heading(f"{name} beside {peer.name}, {'cold' if peer.cold else 'warm'}")
        header = ["case", "peer", "our device time", "our wall time", "target: within 3%"]
        yield Table(header, rows, right=(1, 2, 3))


def _prepared(case: Case, device: Device[Any]) -> Call:
    """Set a case up in this process, so that a peer times the very call that a worker does."""
    module, kind, method = case.benchmark.split(".")
    params = tuple(map(ast.literal_eval, case.params))
    benchmark = getattr(importlib.import_module(f"benchmarks.{module}"), kind)()
    benchmark._attach(device, params, method.removeprefix("time_"))
    benchmark.setup(*params)
    return partial(getattr(benchmark, method), *params)


def main() -> int:
    evaluation = Evaluation()
    gpus, description = evaluation.gpus()
    print(as_text(description), flush=True)
    cuda = [name for name in CUDA if name in gpus]
    if not cuda:
        notice("This evaluation needs torch-cuda or cupy on an NVIDIA GPU.")
        return 2
    if missing := [name for name in REQUIRED if name not in gpus]:
        print(f"MISSED: not on a GPU here: {', '.join(missing)}\n")
    sections = [evaluation.correctness(gpus), evaluation.precision(gpus)]
    sections += [evaluation.agreement(name, peer, TIMED) for name in cuda for peer in PEERS]
    for section in sections:
        try:
            print(as_text(section), flush=True)
        except ImportError as error:
            print(f"MISSED: a peer is not installed ({error})\n", flush=True)
    options = ["--only=verdicts", *(f"--device={name}" for name in gpus)]
    return subprocess.call([sys.executable, "-m", "evaluation.asv_run", *options])


if __name__ == "__main__":
    sys.exit(main())
