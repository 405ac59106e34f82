"""Copies to, from and on a Vulkan device. wgpu moves whole words of four bytes."""

from typing import Any

import numpy as np
import wgpu
from numpy.typing import NDArray

from flopwatch_ops import Call, checks, kernels
from flopwatch_ops.vulkan.arrays import Array


def upload(host: NDArray[Any], out: Array) -> Call:
    checks.alike(host, out)
    data, queue = _bytes(host), out.context.device.queue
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
        queue.on_submitted_work_done_sync()

    return call


def download(a: Array, host: NDArray[Any]) -> Call:
    checks.alike(a, host)
    data, size = _bytes(host), _padded(host.nbytes)
    usage = wgpu.BufferUsage.COPY_DST | wgpu.BufferUsage.MAP_READ
    staging = a.context.device.create_buffer(size=size, usage=usage)
    to_staging = _copy(a, staging, size)

    def call() -> None:
        to_staging()
        # Plain READ would first submit an empty command buffer.
        staging.map_sync("READ_NOSYNC")
        data[:] = staging.read_mapped(copy=False)[: data.size]
        staging.unmap()

    return call


def copy(a: Array, out: Array) -> Call:
    return _copy(a, out.buffer, _padded(checks.alike(a, out) * out.dtype.itemsize))


def _bytes(host: NDArray[Any]) -> NDArray[np.uint8]:
    checks.contiguous(host)
    return host.reshape(-1).view(np.uint8)


def _padded(size: int) -> int:
    return 4 * kernels.cover(size, 4)


def _copy(a: Array, target: wgpu.GPUBuffer, size: int) -> Call:
    device = a.context.device

    def call() -> None:
        encoder = device.create_command_encoder()
        encoder.copy_buffer_to_buffer(a.buffer, 0, target, 0, size)
        device.queue.submit([encoder.finish()])

    return call
