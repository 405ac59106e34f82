"""Vulkan through wgpu."""

import functools
import os
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray, aligned_empty
from flopwatch.core.errors import Skip
from flopwatch.core.machine import last_level_caches, total_memory
from flopwatch.core.records import DeviceInfo, GpuClocks
from flopwatch.devices.base import BLOCK, Call, Gauged, Reading
from flopwatch.devices.dtypes import DTYPES
from flopwatch.devices.memory import peak_of
from flopwatch.devices.nvidia import VENDOR, Monitor
from flopwatch.devices.opening import load, no_driver, variables
from flopwatch.devices.vulkan_memory import heap_size
from flopwatch.devices.vulkan_native import Context

# A shader takes narrower integers out of words, and complex numbers as pairs.
_FEATURES = {
    "float16": "shader-f16",
    "float64": "shader-f64",
    "complex128": "shader-f64",
    "int64": "shader-int64",
    "uint64": "shader-int64",
}
_SCALARS = {
    "float16": "enable f16; alias Scalar = f16;",
    "float32": "alias Scalar = f32;",
    "float64": "alias Scalar = f64;",
}
_LAVAPIPE = {
    "apt install": "mesa-vulkan-drivers",
    "dnf install": "mesa-vulkan-drivers",
    "pacman -S": "vulkan-swrast",
}
_RANKS = {"DiscreteGPU": 0, "IntegratedGPU": 1, "CPU": 3}


@dataclass(frozen=True, eq=False)
class VulkanArray:
    """A C-contiguous array at the start of a storage buffer."""

    buffer: Any
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    context: Context


def _choose(wgpu: Any) -> Any:
    # Starting OpenGL as well takes longer. This fails if the process already has an instance.
    with suppress(RuntimeError):
        load("wgpu.backends.wgpu_native.extras").set_instance_extras(backends=["Vulkan"])
    found = [a for a in wgpu.gpu.enumerate_adapters_sync() if a.info["backend_type"] == "Vulkan"]
    if not found:
        raise no_driver("Vulkan", _LAVAPIPE)
    name = os.environ.get("WGPUPY_WGPU_ADAPTER_NAME", "")
    named = [adapter for adapter in found if name in adapter.summary]
    if not named:
        names = ", ".join(adapter.info["device"] for adapter in found)
        raise Skip(f"WGPUPY_WGPU_ADAPTER_NAME={name} names none of the Vulkan adapters: {names}")
    return min(named, key=lambda adapter: _RANKS.get(adapter.info["adapter_type"], 2))


class Vulkan(Gauged[VulkanArray]):
    library = "vulkan"

    def __init__(self) -> None:
        wgpu = load("wgpu")
        adapter = _choose(wgpu)
        about, limits = adapter.info, adapter.limits
        features = {"timestamp-query", *_FEATURES.values()} & adapter.features
        self._device = adapter.request_device_sync(required_features=sorted(features))
        software = about["adapter_type"] == "CPU"
        integrated = about["adapter_type"] == "IntegratedGPU"
        self.context = Context(self._device, software, integrated)
        self._pipeline = functools.cache(self._compile)
        nvidia = about["vendor_id"] == VENDOR
        self._monitor = Monitor.by_model(about["device_id"]) if nvidia else Monitor()
        if software or integrated:
            memory: int | None = total_memory()
        else:
            memory = heap_size(about["vendor_id"], about["device_id"])
        self.info = DeviceInfo(
            "vulkan",
            gpu=not software,
            software=software,
            integrated=integrated,
            model=about["device"],
            driver=f"{about['vendor']} {about['description']}".strip(),
            memory=memory,
            largest_array=min(limits["max-buffer-size"], limits["max-storage-buffer-binding-size"]),
            cache=(sum(last_level_caches()) or None) if software else None,
            dtypes=tuple(dtype for dtype in DTYPES if _FEATURES.get(dtype) in {None, *features}),
            libraries={"wgpu": wgpu.__version__},
            settings=variables("LP_NUM_THREADS", "LP_NATIVE_VECTOR_WIDTH", "VK_INSTANCE_LAYERS"),
        )

    def upload(self, host: HostArray) -> VulkanArray:
        size = max(1, -(-host.nbytes // 256)) * 256
        buffer = self._device.create_buffer(size=size, usage="STORAGE|COPY_SRC|COPY_DST")
        array = VulkanArray(buffer, host.shape, host.dtype, self.context)
        self.write(array, host)
        return array

    def write(self, array: VulkanArray, host: HostArray) -> None:
        data = np.ascontiguousarray(host).reshape(-1).view(np.uint8)
        if data.size % 4:  # wgpu writes whole words.
            data = np.pad(data, (0, -data.size % 4))
        self._device.queue.write_buffer(array.buffer, 0, data)
        self._device.queue.submit([])  # A write starts only with the next submission.
        self.wait()

    def reader(self, array: VulkanArray) -> Callable[[], HostArray]:
        return self.context.reader(array.buffer, aligned_empty(array.shape, array.dtype))

    def wait(self) -> None:
        self.context.wait()

    def clock(self, call: Call, number: int) -> Reading | None:
        if "timestamp-query" not in self._device.features:
            return None
        return self.context.clock(call, number)

    def peak_memory(self, call: Call) -> int:
        changes: list[int] = []
        create = self._device.create_buffer

        def counted(**options: Any) -> Any:
            buffer = create(**options)
            changes.append(buffer.size)
            weakref.finalize(buffer, changes.append, -buffer.size)
            return buffer

        self._device.create_buffer = counted
        try:
            call()
        finally:
            del self._device.create_buffer
        return peak_of(changes)

    def clocks(self) -> GpuClocks | None:
        return self._monitor.clocks()

    def release(self) -> None:
        self.wait()  # wgpu frees dropped buffers when it is polled.

    def copier(self, source: VulkanArray, target: VulkanArray) -> Call:
        return functools.partial(
            self.context.copy, source.buffer, target.buffer, source.buffer.size
        )

    def incrementer(self, array: VulkanArray) -> Call:
        return self._launcher(self._pipeline("increment"), array.buffer.size // 4 // BLOCK, array)

    def arithmetic(self, dtype: str, flops: int) -> tuple[Call, int]:
        rows = 512 if self.info.gpu else 32
        per_step = 2 * 16 * 8 * 1024 * rows
        # lavapipe ends any loop after 65,535 turns.
        steps = min(max(1, flops // per_step), 60_000)
        values = np.random.default_rng(0).uniform(0.5, 0.9, 4 * (6 + 1024 * rows)).astype(dtype)
        arrays = self.upload(values), self.upload(np.array([steps], np.uint32))
        pipeline = self._pipeline("multiply_add", _SCALARS[dtype])
        return self._launcher(pipeline, rows, *arrays), per_step * steps

    def _compile(self, name: str, header: str = "") -> Any:
        source = (files("flopwatch.devices") / f"{name}.wgsl").read_text()
        module = self._device.create_shader_module(code=f"{header}\n{source}")
        return self._device.create_compute_pipeline(layout="auto", compute={"module": module})

    def _launcher(self, pipeline: Any, rows: int, *arrays: VulkanArray) -> Call:
        entries = [{"binding": i, "resource": {"buffer": a.buffer}} for i, a in enumerate(arrays)]
        layout = pipeline.get_bind_group_layout(0)
        group = self._device.create_bind_group(layout=layout, entries=entries)

        def launch() -> None:
            encoder = self._device.create_command_encoder()
            compute = encoder.begin_compute_pass(timestamp_writes=self.context.timestamp_writes)
            compute.set_pipeline(pipeline)
            compute.set_bind_group(0, group)
            compute.dispatch_workgroups(4, rows)
            compute.end()
            self._device.queue.submit([encoder.finish()])

        return launch
