"""The operations as WGSL shaders, run on Vulkan through wgpu."""

import struct
from dataclasses import asdict

from flopwatch_ops import Call, checks, kernels
from flopwatch_ops.vulkan import shaders, tuning
from flopwatch_ops.vulkan.arrays import Array
from flopwatch_ops.vulkan.transfers import copy as copy
from flopwatch_ops.vulkan.transfers import download as download
from flopwatch_ops.vulkan.transfers import upload as upload

# lavapipe silently leaves an invocation's loops after 65,535 turns in all, so a longer sum takes
# several dispatches, each adding to the output.
_LONGEST_SUM = 32_768
_GROUP = 256


def add(a: Array, b: Array, out: Array) -> Call:
    return _elementwise("add", a, b, out)


def sub(a: Array, b: Array, out: Array) -> Call:
    return _elementwise("sub", a, b, out)


def mul(a: Array, b: Array, out: Array) -> Call:
    return _elementwise("mul", a, b, out)


def axpby(alpha: float, x: Array, beta: float, y: Array, out: Array) -> Call:
    return _elementwise("axpby", x, y, out, alpha, beta)


def matmul(a: Array, b: Array, out: Array) -> Call:
    return _product(a, b, out, *checks.matmul(a, b, out), gram=False)


def gram(a: Array, out: Array) -> Call:
    return _product(a, a, out, *checks.gram(a, out), gram=True)


def quantized_sub(
    a: Array, b: Array, out: Array, in_scale: float, in_zero: int, out_scale: float, out_zero: int
) -> Call:
    size, ratio = checks.quantized(a, b, out, in_scale, in_zero, out_scale, out_zero)
    factors = struct.pack("ff", ratio, out_zero)
    vectors = kernels.cover(size, 16)
    return _stream("quantized.wgsl", (a, b, out), factors, vectors, operation="quantized_sub")


def _elementwise(
    name: str, a: Array, b: Array, out: Array, alpha: float = 0, beta: float = 0
) -> Call:
    vectors = kernels.cover(checks.elementwise(a, b, out), 4)
    factors = struct.pack(f"2{kernels.wide(out.dtype).char}", alpha, beta)
    types = shaders.types(out.dtype)
    return _stream("elementwise.wgsl", (a, b, out), factors, vectors, operation=name, **types)


def _stream(
    file: str, arrays: tuple[Array, Array, Array], factors: bytes, vectors: int, **values: str
) -> Call:
    device = arrays[-1].context.device
    shader = shaders.pipeline(device, file, "stream.wgsl", group=_GROUP, **values)
    arguments = factors + struct.pack("I", vectors)
    return shaders.dispatch(shader, arrays, [(kernels.cover(vectors, _GROUP), arguments)])


def _product(a: Array, b: Array, out: Array, m: int, n: int, k: int, *, gram: bool) -> Call:
    plan = tuning.tiles(out.context.software)
    values = shaders.types(out.dtype) | asdict(plan) | plan.repeats
    shader = shaders.pipeline(out.context.device, "matmul.wgsl", gram=gram, **values)
    height, width = plan.shape
    groups = kernels.cover(m, height) * kernels.cover(n, width)
    most = tuning.most_flops(out.context.software, out.context.integrated, out.dtype.itemsize)
    parts = kernels.submissions(groups, 2 * height * width * min(k, _LONGEST_SUM), most)
    launches = [
        (len(p), struct.pack("7I", m, n, k, begin, min(begin + _LONGEST_SUM, k), p.start, p.stop))
        for begin in range(0, k, _LONGEST_SUM)
        for p in parts
    ]
    return shaders.dispatch(shader, (a, b, out), launches)
