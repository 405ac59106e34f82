"""Our kernels beside the driver's copy and other kernels, on every device that is present.

Each row times two calls in turns on the same arrays, and gives the median over the turns.
"""

import argparse
import importlib
import math
import statistics
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evaluation import kernel_peers
from flopwatch.core.errors import Skip
from flopwatch.core.units import seconds
from flopwatch.devices import DEVICES, open_device
from flopwatch.devices.base import Device
from flopwatch.report.devices import device_label
from flopwatch.report.document import Block, Heading, Table, as_text
from flopwatch_ops import Call

Shape = tuple[int, ...]

NCHW = (3, 40, 221, 193)
# On a fast GPU a smaller array fits in the cache, or takes less time than its launch.
HUGE = (100_000_000,)
STREAMS: list[tuple[Shape, str]] = [
    ((5_000_000,), "float32"),
    ((10_000_000,), "float32"),
    (NCHW, "float32"),
    (HUGE, "float32"),
    ((23_456_789,), "float32"),
    ((7_654_321,), "float64"),
]
AXPBY_SIZES = [10_000_000, 5_000_000, 7_654_321]
MATRICES = [1000, 333, 777, 1280]
QUANTIZED: list[Shape] = [NCHW, (1, 7, 137, 199), HUGE, (12_345_679,)]
BATCH_SECONDS = 0.01
TURNS = 11


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    peer: float
    figure: str
    target: str = "report"
    met: bool | None = None


def speedup(what: str, ours: float, peer: float, least: float | None) -> Row:
    row = partial(Row, what, ours, peer, f"{peer / ours:.2f}x")
    return row() if least is None else row(f"at least {least:g}x", peer / ours >= least)


class Bench:
    def __init__(self, device: Device[Any]) -> None:
        self.device = device
        self.ops = importlib.import_module(f"flopwatch_ops.{device.library}")

    def takes(self, shape: Shape, dtype: str = "float32") -> bool:
        info = self.device.info
        return dtype in info.dtypes and (info.gpu or shape != HUGE)

    def arrays(self, shape: Shape, dtype: str = "float32") -> list[Any]:
        """Return two inputs and an output."""
        rng = np.random.default_rng(0)
        hosts = (255 * rng.random(shape, np.float32) for _ in range(3))
        return [self.device.upload(host.astype(dtype, copy=False)) for host in hosts]

    def race(self, *timers: timeit.Timer, turns: int = TURNS) -> list[float]:
        def batch(timer: timeit.Timer, number: int) -> float:
            start = timeit.default_timer()
            timer.timeit(number)
            self.device.wait()
            return (timeit.default_timer() - start) / number

        for timer in timers:
            batch(timer, 1)
        numbers = [math.ceil(BATCH_SECONDS / batch(timer, 2)) for timer in timers]
        times = [list(map(batch, timers, numbers, strict=True)) for _ in range(turns)]
        return [statistics.median(column) for column in zip(*times, strict=True)]

    def pair(self, ours: Call, peer: Call) -> tuple[float, float]:
        first, second = self.race(timeit.Timer(ours), timeit.Timer(peer))
        return first, second

    def rivals(self, ours: Call, peer: Call, out: Any) -> tuple[float, float]:
        """Time two calls that fill `out`, after checking that they agree."""
        results = []
        for call in (ours, peer):
            self.device.write(out, np.full(out.shape, np.nan, out.dtype))
            call()
            results.append(self.device.reader(out)().copy())
        np.testing.assert_allclose(results[0], results[1], rtol=1e-4, equal_nan=False)
        return self.pair(ours, peer)


def bandwidth(bench: Bench) -> Iterator[Row]:
    """A kernel moves three arrays and the copy two, of the same length."""
    ops, info = bench.ops, bench.device.info
    for shape, dtype in STREAMS:
        if not bench.takes(shape, dtype):
            continue
        a, b, out = bench.arrays(shape, dtype)
        calls = {"axpby": ops.axpby(5, a, 6, b, out)}
        if info.name != "cupy":
            calls |= {name: getattr(ops, name)(a, b, out) for name in ("add", "sub", "mul")}
        for name, call in calls.items():
            ours, peer = bench.pair(call, ops.copy(a, out))
            share = (3 / ours) / (2 / peer)
            what = f"{name} {dtype} {label(shape)}, share of the copy's bandwidth"
            row = partial(Row, what, ours, peer, f"{share:.0%}")
            lavapipe = info.name == "vulkan" and info.software
            yield row() if lavapipe else row("at least 80%", share >= 0.8)


def axpby(bench: Bench) -> Iterator[Row]:
    for size in AXPBY_SIZES:
        x, y, out = bench.arrays((size,))
        peer = kernel_peers.pyopencl_axpby(5, x, 6, y, out)
        times = bench.rivals(bench.ops.axpby(5, x, 6, y, out), peer, out)
        least = 10 if bench.device.info.software else 1
        yield speedup(f"axpby {size:,} against ElementwiseKernel", *times, least)


def matmul(name: str, peer: Callable[..., Call], least: float, bench: Bench) -> Iterator[Row]:
    for size in MATRICES:
        a, b, out = bench.arrays((size, size))
        times = bench.rivals(bench.ops.matmul(a, b, out), peer(a, b, out), out)
        yield speedup(f"matmul {size} against {name}", *times, least)


def quantized(bench: Bench) -> Iterator[Row]:
    for shape in filter(bench.takes, QUANTIZED):
        ours = bench.ops.quantized_sub(*bench.arrays(shape, "uint8"), 0.1, 10, 0.15, 128)
        times = bench.pair(ours, bench.ops.sub(*bench.arrays(shape)))
        yield speedup(f"quantized against float32 sub {label(shape)}", *times, 1)


def wrapper(bench: Bench) -> Iterator[Row]:
    """The peer is a bare statement in timeit's loop, with no function around it."""
    library = importlib.import_module(bench.device.library)
    a, b, out = bench.arrays((3, 3))
    torch = bench.device.library == "torch"
    product = {"numpy": "matmul", "torch": "mm", "cupy": "dot"}[bench.device.library]
    for name, direct in {"add": "add", "mul": "multiply", "matmul": product}.items():
        call = getattr(bench.ops, name)(a, b, out)
        names = {"call": call, "direct": getattr(library, direct), "a": a, "b": b, "out": out}
        statements = "call()", "direct(a, b, out=out)" if torch else "direct(a, b, out)"
        ours, peer = bench.race(*(timeit.Timer(s, globals=names) for s in statements), turns=31)
        extra = (ours - peer) * 1e9
        what = f"{name}, time over a direct call"
        yield Row(what, ours, peer, f"{extra:+.0f} ns", "under 200 ns", extra < 200)


def label(shape: Shape) -> str:
    return f"{shape[0]:,}" if len(shape) == 1 else str(shape)


MEASURES: dict[str, list[Callable[[Bench], Iterator[Row]]]] = {
    "numpy": [wrapper],
    "torch": [wrapper],
    "cupy": [bandwidth, quantized, wrapper],
    "opencl": [
        bandwidth,
        axpby,
        quantized,
        partial(matmul, "CLBlast", kernel_peers.clblast_matmul, 1),
    ],
    "vulkan": [
        bandwidth,
        quantized,
        partial(matmul, "one thread per element", kernel_peers.naive_matmul, 3),
    ],
}


def report(name: str) -> list[Block]:
    try:
        bench = Bench(open_device(name))
    except Skip as reason:
        return [f"{name}: not measured: {reason}"]
    rows, missing = [], []
    for measure in MEASURES[bench.device.library]:
        try:
            for row in measure(bench):
                met = {True: "yes", False: "NO", None: ""}[row.met]
                times = seconds(row.ours), seconds(row.peer)
                rows.append([row.what, *times, row.figure, row.target, met])
        except Skip as reason:
            missing.append(f"Not measured: {reason}")
    info = bench.device.info
    title = ", ".join(filter(None, [device_label(info), info.model, info.driver]))
    header = ["measure", "ours", "peer", "measured", "target", "met"]
    return [Heading(title), Table(header, rows, right=(1, 2, 3)), *missing]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", action="append", choices=DEVICES, help="default: all")
    for name in parser.parse_args().device or DEVICES:
        print(as_text(report(name)), flush=True)


if __name__ == "__main__":
    main()
