"""OpenCL through PyOpenCL."""

import functools
import os
import warnings
import weakref
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from importlib.resources import files
from typing import Any

import numpy as np

from flopwatch.arrays import HostArray, aligned, aligned_empty
from flopwatch.core.errors import Skip
from flopwatch.core.machine import last_level_caches, total_memory
from flopwatch.core.nests import leaves
from flopwatch.core.records import DeviceInfo, GpuClocks
from flopwatch.devices.base import Call, Gauged, Reading, busy_seconds
from flopwatch.devices.dtypes import DTYPES
from flopwatch.devices.memory import peak_of
from flopwatch.devices.nvidia import Monitor
from flopwatch.devices.opencl_queues import held, reachable_queues
from flopwatch.devices.opening import load, no_driver, summary, variables

_EXTENSIONS = {"float16": "cl_khr_fp16", "float64": "cl_khr_fp64", "complex128": "cl_khr_fp64"}
_TYPES = {"float16": "half", "float32": "float", "float64": "double"}
_CHAINS = 12
_POCL = {"apt install": "pocl-opencl-icd", "dnf install": "pocl", "pacman -S": "pocl"}


def _choose(cl: Any) -> Any:
    if "PYOPENCL_CTX" in os.environ:
        choice = os.environ["PYOPENCL_CTX"]
        try:
            return cl.choose_devices(interactive=False, answers=choice.split(":"))[0]
        except (cl.Error, RuntimeError) as error:
            raise Skip(f"PYOPENCL_CTX={choice} names no device ({summary(error)})") from error
    try:
        platforms = cl.get_platforms()
    except cl.LogicError:  # The loader's answer when no driver is installed.
        platforms = []
    found = [device for platform in platforms for device in platform.get_devices()]
    if not found:
        raise no_driver("OpenCL", _POCL)
    return min(found, key=lambda d: (bool(d.type & cl.device_type.CPU), d.host_unified_memory))


def _monitor(device: Any) -> Monitor:
    if "cl_nv_device_attribute_query" not in device.extensions.split():
        return Monitor()
    # The slot is the PCI device number as it stands, with no function packed into it.
    domain, bus, slot = device.pci_domain_id_nv, device.pci_bus_id_nv, device.pci_slot_id_nv
    return Monitor.by_bus(f"{domain:08x}:{bus:02x}:{slot:02x}.0")


def _as_list(returned: object) -> list[object]:
    return returned if isinstance(returned, list) and returned else [returned]


class OpenCL(Gauged[Any]):
    library = "opencl"

    def __init__(self) -> None:
        self._cl = cl = load("pyopencl")
        self._arrays = load("pyopencl.array")
        self._device = device = _choose(cl)
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self.queue = cl.CommandQueue(cl.Context([device]), properties=profiling)
        self._followed: list[Any] = []
        self._reachable = functools.cache(functools.partial(reachable_queues, cl))
        self._program = functools.cache(self._build)
        self._monitor = _monitor(device)
        software = bool(device.type & cl.device_type.CPU)
        self._wide = 16 if software else 4
        offered = {None, *device.extensions.split()}
        self.info = DeviceInfo(
            "opencl",
            gpu=not software,
            software=software,
            integrated=not software and device.host_unified_memory,
            model=device.name.strip(),
            driver=f"{device.platform.name.strip()} {device.driver_version.strip()}",
            memory=min(device.global_mem_size, total_memory())
            if software
            else device.global_mem_size,
            largest_array=device.max_mem_alloc_size,
            # A GPU's driver may report the sum of its first-level caches here, so it is left out.
            cache=(sum(last_level_caches()) or None) if software else None,
            dtypes=tuple(dtype for dtype in DTYPES if _EXTENSIONS.get(dtype) in offered),
            libraries={"pyopencl": cl.VERSION_TEXT},
            settings={
                "threads" if software else "compute_units": str(device.max_compute_units),
                **variables("PYOPENCL_BUILD_OPTIONS", "POCL_EXTRA_BUILD_FLAGS", "POCL_AFFINITY"),
            },
        )

    def upload(self, host: HostArray) -> Any:
        array = self._arrays.empty(self.queue, host.shape, host.dtype)
        self.write(array, host)
        return array

    def write(self, array: Any, host: HostArray) -> None:
        self._cl.enqueue_copy(self.queue, array.data, aligned(host))

    def reader(self, array: Any) -> Callable[[], HostArray]:
        host = aligned_empty(array.shape, array.dtype)
        copy, queue, buffer = self._cl.enqueue_copy, self.queue, array.data
        followed = self._followed

        def read() -> HostArray:
            for other in followed:
                other.finish()
            copy(queue, host, buffer)
            return host

        return read

    def wait(self) -> None:
        for queue in self._followed:
            queue.finish()
        self.queue.finish()

    def follow(self, call: Call) -> None:
        returned = call()
        parts = [part for _, part in leaves(returned)]
        queues = {part.command_queue for part in parts if isinstance(part, self._cl.Event)}
        queues |= {part.queue for part in parts if isinstance(part, self._arrays.Array)}
        if own := self._unawaited(queue for queue in queues if queue is not None):
            # Later calls may take turns on several queues.
            self._followed += self._unawaited({*own, *self._reachable(call)})

    def hold_unawaited(self, call: Call, seconds: float) -> AbstractContextManager[None]:
        queues = self._unawaited(self._reachable(call))
        return held(self._cl, queues, seconds) if queues else nullcontext()

    def _unawaited(self, queues: Iterable[Any]) -> list[Any]:
        return [queue for queue in queues if queue not in (self.queue, *self._followed)]

    def release(self) -> None:
        self._followed.clear()
        self._reachable.cache_clear()

    def clock(self, call: Call, number: int) -> Reading | None:
        if self._device.platform.name == "Apple":  # Its events do not count in nanoseconds.
            return None
        returned = [call() for _ in range(number)]

        def seconds() -> float | None:
            events: list[Any] = [part for each in returned for part in _as_list(each)]
            if not all(isinstance(event, self._cl.Event) for event in events):
                return None
            self.wait()
            try:
                return busy_seconds((event.profile.start, event.profile.end) for event in events)
            except self._cl.Error:  # A benchmark's own queue may keep no times.
                return None

        return seconds

    def peak_memory(self, call: Call) -> int:
        """OpenCL keeps no count, so PyOpenCL's class of buffers is replaced for the call."""
        changes: list[int] = []
        usual = self._cl.Buffer

        watchable = type("Buffer", (usual,), {})  # the class itself takes no weak reference

        class Counting:
            def __instancecheck__(self, instance: object) -> bool:
                return isinstance(instance, usual)

            def __call__(self, *args: object, **options: object) -> object:
                buffer = watchable(*args, **options)
                changes.append(buffer.size)
                weakref.finalize(buffer, changes.append, -buffer.size)
                return buffer

        self._cl.Buffer = Counting()
        try:
            call()
        finally:
            self._cl.Buffer = usual
        return peak_of(changes)

    def clocks(self) -> GpuClocks | None:
        return self._monitor.clocks()

    def copier(self, source: Any, target: Any) -> Call:
        return functools.partial(self._cl.enqueue_copy, self.queue, target.data, source.data)

    def incrementer(self, array: Any) -> Call:
        return self._launcher("float32", "increment", array.size // self._wide, array.data)

    def arithmetic(self, dtype: str, flops: int) -> tuple[Call, int]:
        lanes = self._lanes(dtype)
        items = self._device.max_compute_units * (4096 if self.info.gpu else 1024)
        per_step = 2 * _CHAINS * lanes * items
        steps = 4 * max(1, flops // per_step // 4)
        values = np.random.default_rng(0).uniform(0.5, 0.9, (3 + _CHAINS + items) * lanes)
        buffer = self.upload(values.astype(dtype)).data
        return self._launcher(
            dtype, "multiply_add", items, buffer, np.int32(steps)
        ), per_step * steps

    def _lanes(self, dtype: str) -> int:
        native: int = getattr(self._device, f"native_vector_width_{_TYPES[dtype]}")
        return max(native, 2 if dtype == "float16" else 1)

    def _build(self, dtype: str) -> Any:
        lanes = self._lanes(dtype)
        vector = _TYPES[dtype] + (str(lanes) if lanes > 1 else "")
        options = ["-w", f"-DVECTOR={vector}", f"-DWIDE=float{self._wide}", f"-DCHAINS={_CHAINS}"]
        source = (files("flopwatch.devices") / "loads.cl").read_text()
        # NVIDIA's compiler remarks on every kernel, even with -w.
        with warnings.catch_warnings(action="ignore", category=self._cl.CompilerWarning):
            return self._cl.Program(self.queue.context, source).build(options)

    def _launcher(self, dtype: str, name: str, items: int, *arguments: Any) -> Call:
        kernel = self._cl.Kernel(self._program(dtype), name)
        # One group size means one compilation on drivers that build a kernel for each.
        group = min(256, self._device.max_work_group_size)
        return functools.partial(kernel, self.queue, (items,), (group,), *arguments)
