"""Copies to, from and on a Vulkan device. wgpu moves whole words of four bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flopwatch_ops import Call, checks, kernels
from flopwatch_ops.vulkan.arrays import Array


def upload(host: NDArray[Any], out: Array) -> Call:
    checks.alike(host, out)
    checks.contiguous(host)
    data, queue = host.reshape(-1).view(np.uint8), out.context.device.queue
    whole = data.size // 4 * 4
    body, rest, last_word = data[:whole], data[whole:], np.zeros(4, np.uint8)

    def call() -> None:
        if whole:
            queue.write_buffer(out.buffer, 0, body)
        if rest.size:
            last_word[: rest.size] = rest
            queue.write_buffer(out.buffer, whole, last_word)
        # A write starts only with the next submission.
        queue.submit([])
        out.context.wait()

    return call


def download(a: Array, host: NDArray[Any]) -> Call:
    checks.alike(a, host)
    checks.contiguous(host)
    return a.context.reader(a.buffer, host)


def copy(a: Array, out: Array) -> Call:
    size = 4 * kernels.cover(checks.alike(a, out) * out.dtype.itemsize, 4)
    device = out.context.device

    def call() -> None:
        encoder = device.create_command_encoder()
        encoder.copy_buffer_to_buffer(a.buffer, 0, out.buffer, 0, size)
        device.queue.submit([encoder.finish()])

    return call
