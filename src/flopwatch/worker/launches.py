"""For a profile: the operators, kernels and copies that a call launches.

Each launch is made to wait for its work, so that a sampler finds the time at the line that asked.
"""

import contextlib
import functools
import importlib
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from flopwatch.stats.profiles import Use

BLOCKING = {"CUDA_LAUNCH_BLOCKING": "1", "HIP_LAUNCH_BLOCKING": "1"}
"""The variables of a process that is profiled."""

_OPENCL_COPIES = {
    "_enqueue_copy_buffer": "copy on the device",
    "_enqueue_read_buffer": "copy to the host",
    "_enqueue_write_buffer": "copy to the device",
    "_enqueue_fill_buffer": "fill on the device",
}
_LONGEST_NAME = 100

_launched: list[tuple[str, Use]] = []


def take_launches() -> list[tuple[str, Use]]:
    """Return those on OpenCL and Vulkan since the last time."""
    found, _launched[:] = _launched[:], []
    return found


def per_call(uses: Iterable[tuple[str, Use]], calls: int) -> dict[str, Use]:
    named = defaultdict(list)
    for name, use in uses:
        named[name].append(use)
    return {
        name: Use(*(sum(column) / calls for column in zip(*each, strict=True)))
        for name, each in named.items()
    }


def follow_launches() -> None:
    """Call it before a setup, which may bind the libraries' functions."""
    if "pyopencl" in sys.modules:
        _follow_opencl(sys.modules["pyopencl"])
    if "wgpu" in sys.modules:
        _follow_wgpu(importlib.import_module("wgpu.backends.wgpu_native._api"))


def _wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    original = getattr(owner, name)
    setattr(owner, name, lambda *args, **options: around(original, *args, **options))


@functools.cache
def _follow_opencl(cl: Any) -> None:
    def waited(name: str, enqueue: Callable[..., Any], *args: Any, **options: Any) -> Any:
        start = time.perf_counter()
        event = enqueue(*args, **options)
        event.wait()
        took = time.perf_counter() - start
        kernel = next((a for a in (*args, *options.values()) if isinstance(a, cl.Kernel)), None)
        _launched.append((f"kernel {kernel.function_name}" if kernel else name, Use(1, took)))
        return event

    for module in (cl, cl._cl):
        _wrap(module, "enqueue_nd_range_kernel", functools.partial(waited, "kernel"))
    for function, name in _OPENCL_COPIES.items():
        _wrap(cl._cl, function, functools.partial(waited, name))


@functools.cache
def _follow_wgpu(api: Any) -> None:
    """What is submitted together has one time, and so one name."""
    encoded: list[str] = []

    def create(original: Callable[..., Any], device: Any, **options: Any) -> Any:
        entry = options["compute"].get("entry_point")
        return original(device, **options | {"label": options.get("label") or entry or ""})

    def choose(original: Callable[..., Any], encoder: Any, pipeline: Any) -> Any:
        encoder.flopwatch_kernel = f"kernel {pipeline.label}".strip()
        return original(encoder, pipeline)

    def note(name: str, original: Callable[..., Any], owner: Any, *args: Any, **rest: Any) -> Any:
        encoded.append(name or owner.flopwatch_kernel)
        return original(owner, *args, **rest)

    def submit(original: Callable[..., Any], queue: Any, *args: Any, **options: Any) -> None:
        start = time.perf_counter()
        original(queue, *args, **options)
        api.lib.wgpuDevicePoll(queue._device._internal, True, api.ffi.NULL)
        if encoded:
            use = Use(len(encoded), time.perf_counter() - start)
            _launched.append((" + ".join(dict.fromkeys(encoded)), use))
            encoded.clear()

    _wrap(api.GPUDevice, "create_compute_pipeline", create)
    _wrap(api.GPUComputePassEncoder, "set_pipeline", choose)
    for owner, function, name in (
        (api.GPUComputePassEncoder, "dispatch_workgroups", ""),
        (api.GPUCommandEncoder, "copy_buffer_to_buffer", "copy on the device"),
        (api.GPUQueue, "write_buffer", "copy to the device"),
    ):
        _wrap(owner, function, functools.partial(note, name))
    _wrap(api.GPUQueue, "submit", submit)


def operator_profiler() -> Any:
    """Return torch if its profiler has anything to see. It sees CuPy's kernels too."""
    if "cupy" in sys.modules:
        with contextlib.suppress(ImportError):
            importlib.import_module("torch")
    return sys.modules.get("torch")


def operators_of(torch: Any, call: Callable[[], object]) -> list[tuple[str, Use]]:
    """List the outermost operators, with the bytes that they keep, and CUDA's kernels."""
    on_gpu = torch.cuda.is_initialized() or ("cupy" in sys.modules and torch.cuda.is_available())
    with torch.autograd.profiler.profile(
        profile_memory=True, use_kineto=True, use_device="cuda" if on_gpu else None
    ) as profile:
        call()
    found = []
    for event in profile.function_events:
        if event.device_type == torch.autograd.DeviceType.CUDA:
            name = event.name.removeprefix("void ")[:_LONGEST_NAME]
            kind = "" if name.startswith("Mem") else "kernel "
            found.append((kind + name, Use(1, event.device_time_total / 1e6)))
        elif _is_operator(event) and not _is_within_operator(event):
            kept = max(0, event.cpu_memory_usage + event.device_memory_usage)
            found.append((event.name, Use(1, event.cpu_time_total / 1e6, kept)))
    return found


def _is_operator(event: Any) -> bool:
    return "::" in event.name and " " not in event.name


def _is_within_operator(event: Any) -> bool:
    parent = event.cpu_parent
    return bool(parent) and (_is_operator(parent) or _is_within_operator(parent))
