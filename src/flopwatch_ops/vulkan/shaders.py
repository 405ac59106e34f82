"""Fill in, compile and dispatch the WGSL sources.

Every shader takes a uniform buffer of arguments, two inputs and an output.
"""

import itertools
from collections.abc import Mapping, Sequence
from functools import cache
from string import Template
from typing import Any

import numpy as np
import wgpu

from flopwatch_ops import Call, kernels
from flopwatch_ops.vulkan.arrays import Array

_MOST_GROUPS = 65_535
_BINDINGS = ("uniform", "read-only-storage", "read-only-storage", "storage")


def types(dtype: np.dtype[Any]) -> dict[str, str]:
    return {"item": f"f{8 * dtype.itemsize}", "wide": f"f{8 * kernels.wide(dtype).itemsize}"}


def _expand(source: str, values: Mapping[str, str | int]) -> str:
    """Replace each `$NAME`, and repeat a line that names `$i` for each number below `i`'s value."""
    words = {name.upper(): str(value).lower() for name, value in values.items()}
    lines = ["enable f16;"] if values.get("item") == "f16" else []
    for line in map(Template, source.splitlines()):
        counters = [name for name in line.get_identifiers() if name.islower()]
        for turn in itertools.product(*(range(int(values[name])) for name in counters)):
            lines.append(line.substitute(words, **dict(zip(counters, turn, strict=True))))
    return "\n".join(lines)


@cache
def _layout(device: wgpu.GPUDevice) -> wgpu.GPUBindGroupLayout:
    return device.create_bind_group_layout(
        entries=[
            {"binding": i, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": {"type": kind}}
            for i, kind in enumerate(_BINDINGS)
        ]
    )


def build(device: wgpu.GPUDevice, code: str, label: str = "") -> wgpu.GPUComputePipeline:
    return device.create_compute_pipeline(
        label=label,
        layout=device.create_pipeline_layout(bind_group_layouts=[_layout(device)]),
        compute={"module": device.create_shader_module(code=code), "entry_point": "main"},
    )


@cache
def pipeline(device: wgpu.GPUDevice, *files: str, **values: str | int) -> wgpu.GPUComputePipeline:
    return build(device, _expand(kernels.source(*files), values), files[0])


def dispatch(
    shader: wgpu.GPUComputePipeline,
    arrays: tuple[Array, Array, Array],
    launches: Sequence[tuple[int, bytes]],
) -> Call:
    """Each launch is a number of workgroups and their arguments, and is submitted on its own."""
    context = arrays[-1].context
    device, queue = context.device, context.device.queue
    steps = [(_bind_group(device, data, arrays), _folded(groups)) for groups, data in launches]

    # wgpu cannot submit a command buffer twice.
    def call() -> None:
        writes = context.timestamp_writes
        for place, (bind_group, shape) in enumerate(steps):
            encoder = device.create_command_encoder()
            own = writes if len(steps) == 1 else _share(writes, place, len(steps))
            compute = encoder.begin_compute_pass(timestamp_writes=own)
            compute.set_pipeline(shader)
            compute.set_bind_group(0, bind_group)
            compute.dispatch_workgroups(*shape)
            compute.end()
            queue.submit([encoder.finish()])

    return call


def _folded(groups: int) -> tuple[int, int]:
    """Fold a long row of groups into a rectangle, so a shader may get a few too many."""
    height = kernels.cover(groups, _MOST_GROUPS)
    return kernels.cover(groups, height), height


def _share(writes: dict[str, Any] | None, place: int, passes: int) -> dict[str, Any] | None:
    """The first of several passes writes the start, and the last the end."""
    key = {0: "beginning_of_pass_write_index", passes - 1: "end_of_pass_write_index"}.get(place)
    return {"query_set": writes["query_set"], key: writes[key]} if writes and key else None


def _bind_group(device: wgpu.GPUDevice, data: bytes, arrays: Sequence[Array]) -> wgpu.GPUBindGroup:
    uniform = device.create_buffer_with_data(
        data=data.ljust(32, b"\0"), usage=wgpu.BufferUsage.UNIFORM
    )
    buffers = [uniform, *(array.buffer for array in arrays)]
    return device.create_bind_group(
        layout=_layout(device),
        entries=[{"binding": i, "resource": {"buffer": b}} for i, b in enumerate(buffers)],
    )
