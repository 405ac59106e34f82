"""The operations in OpenCL, on the queue of the output. Every call returns its events."""

import warnings
from dataclasses import asdict
from functools import cache, partial
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.array import Array

from flopwatch_ops import Call, checks, kernels
from flopwatch_ops.opencl import tuning


def add(a: Array, b: Array, out: Array) -> Call:
    checks.elementwise(a, b, out)
    return _stream("elementwise.cl", "add", a, b, out)


def sub(a: Array, b: Array, out: Array) -> Call:
    checks.elementwise(a, b, out)
    return _stream("elementwise.cl", "sub", a, b, out)


def mul(a: Array, b: Array, out: Array) -> Call:
    checks.elementwise(a, b, out)
    return _stream("elementwise.cl", "mul", a, b, out)


def axpby(alpha: float, x: Array, beta: float, y: Array, out: Array) -> Call:
    checks.elementwise(x, y, out)
    wide = kernels.wide(out.dtype).type
    return _stream("elementwise.cl", "axpby", x, y, out, wide(alpha), wide(beta))


def matmul(a: Array, b: Array, out: Array) -> Call:
    return _product(a, b, out, *checks.matmul(a, b, out), gram=False)


def gram(a: Array, out: Array) -> Call:
    return _product(a, a, out, *checks.gram(a, out), gram=True)


def quantized_sub(
    a: Array, b: Array, out: Array, in_scale: float, in_zero: int, out_scale: float, out_zero: int
) -> Call:
    _, ratio = checks.quantized(a, b, out, in_scale, in_zero, out_scale, out_zero)
    return _stream("quantized.cl", "quantized_sub", a, b, out, ratio, np.int32(out_zero))


def upload(host: NDArray[Any], out: Array) -> Call:
    checks.alike(host, out)
    checks.contiguous(host, out)
    queue, buffer = out.queue, out.data

    def call() -> cl.Event:
        # A blocking write may return as soon as the driver has its own copy of the data.
        event = cl.enqueue_copy(queue, buffer, host, is_blocking=False)
        event.wait()
        return event

    return call


def download(a: Array, host: NDArray[Any]) -> Call:
    checks.alike(a, host)
    checks.contiguous(a, host)
    return partial(cl.enqueue_copy, a.queue, host, a.data)


def copy(a: Array, out: Array) -> Call:
    checks.alike(a, out)
    checks.contiguous(a, out)
    return partial(cl.enqueue_copy, out.queue, out.data, a.data, byte_count=out.nbytes)


def _stream(file: str, name: str, a: Array, b: Array, out: Array, *scalars: np.generic) -> Call:
    plan = tuning.stream(tuning.simd_bytes(out.queue.device), out.dtype.itemsize)
    program = _program(out.context, file, itemsize=out.dtype.itemsize, **asdict(plan))
    groups = kernels.cover(out.size, plan.span)
    scalars = np.uint64(out.size), *scalars
    return _launch(program, name, [range(groups)], plan.group, (a, b, out), scalars)


def _product(a: Array, b: Array, out: Array, m: int, n: int, k: int, *, gram: bool) -> Call:
    device, itemsize = out.queue.device, kernels.wide(out.dtype).itemsize
    plan = tuning.tiles(tuning.simd_bytes(device), itemsize, device.local_mem_size, m * n)
    aligned = plan.group > 1 and k % plan.width == 0 and (gram or n % plan.width == 0)
    macros = {"itemsize": out.dtype.itemsize, "gram": gram, "aligned": aligned, **asdict(plan)}
    program = _program(out.context, "matmul.cl", **macros)
    height, width = plan.shape
    groups = kernels.cover(m, height) * kernels.cover(n, width)
    sizes = (np.int32(m), np.int32(n), np.int32(k))
    parts = kernels.submissions(groups, 2 * height * width * k, tuning.most_flops(device, itemsize))
    return _launch(program, "matmul", parts, plan.group, (a, b, out), sizes)


@cache
def _program(context: cl.Context, file: str, **macros: int) -> cl.Program:
    options = [f"-D{name.upper()}={value:d}" for name, value in macros.items()]
    # NVIDIA's compiler remarks on every kernel, even with -w.
    with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
        return cl.Program(context, kernels.source("types.cl", file)).build(["-w", *options])


def _launch(
    program: cl.Program,
    name: str,
    parts: list[range],
    group: int,
    arrays: tuple[Array, ...],
    scalars: tuple[np.generic, ...],
) -> Call:
    """Give each call a kernel object of its own, so that its arguments are set only once."""
    checks.contiguous(*arrays)
    kernel = cl.Kernel(program, name)
    kernel.set_args(*(array.data for array in arrays), *scalars)
    queue = arrays[-1].queue
    if len(parts) == 1:
        call = partial(
            cl.enqueue_nd_range_kernel, queue, kernel, (len(parts[0]) * group,), (group,)
        )
    else:
        call = partial(_in_parts, queue, kernel, parts, group)
    # A kernel does not keep its arguments alive.
    vars(call)["arrays"] = arrays
    return call


def _in_parts(
    queue: cl.CommandQueue, kernel: cl.Kernel, parts: list[range], group: int
) -> list[cl.Event]:
    events = []
    for part in parts:
        sizes = (len(part) * group,), (group,), (part.start * group,)
        events.append(cl.enqueue_nd_range_kernel(queue, kernel, *sizes))
        queue.flush()  # or the driver may submit them all as one
    return events
