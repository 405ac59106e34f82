"""CuPy on an NVIDIA GPU."""

from collections.abc import Callable
from functools import partial
from typing import Any

from flopwatch.arrays import HostArray, aligned, aligned_empty
from flopwatch.core.machine import cuda_major
from flopwatch.core.records import DeviceInfo, GpuClocks
from flopwatch.devices.array_library import ArrayLibrary
from flopwatch.devices.base import Call, Reading
from flopwatch.devices.dtypes import DTYPES
from flopwatch.devices.memory import peak_of
from flopwatch.devices.nvidia import Monitor, no_cuda_gpu, prepare_cuda
from flopwatch.devices.opening import load, summary, variables


class Cupy(ArrayLibrary[Any]):
    library = "cupy"
    product = "dot"  # `matmul` reaches the same cuBLAS call through much more Python.

    def __init__(self) -> None:
        environment = prepare_cuda()
        self.module = cupy = load("cupy", f"cupy-cuda{cuda_major() or 13}x")
        runtime = cupy.cuda.runtime
        try:
            gpu = runtime.getDeviceProperties(runtime.getDevice())
        except runtime.CUDARuntimeError as error:
            built_for = None if runtime.is_hip else cupy.cuda.driver.get_build_version() // 1000
            raise no_cuda_gpu(f"CuPy finds no GPU ({summary(error)})", "cupy", built_for) from error
        major, minor = divmod(runtime.runtimeGetVersion() // 10, 100)
        self._monitor = Monitor.by_bus(cupy.cuda.Device().pci_bus_id)
        self._synchronize = runtime.deviceSynchronize
        self.info = DeviceInfo(
            "cupy",
            gpu=True,
            integrated=gpu["integrated"],
            model=gpu["name"].decode(),
            driver=self._monitor.driver,
            memory=gpu["totalGlobalMem"],
            cache=gpu["l2CacheSize"],
            dtypes=DTYPES,
            libraries={"cupy": cupy.__version__, "cuda": f"{major}.{minor}"},
            # CuPy's only public switch is CUPY_TF32, which `prepare_cuda` has unset.
            settings={"tf32": "off", **environment, **variables("CUPY_ACCELERATORS")},
        )

    def upload(self, host: HostArray) -> Any:
        array = self.module.empty(host.shape, host.dtype)
        self.write(array, host)
        return array

    def write(self, array: Any, host: HostArray) -> None:
        array.set(aligned(host))
        self.wait()

    def reader(self, array: Any) -> Callable[[], HostArray]:
        return partial(array.get, out=aligned_empty(array.shape, array.dtype))

    def wait(self) -> None:
        self._synchronize()

    def clock(self, call: Call, number: int) -> Reading:
        cuda = self.module.cuda
        start, end = cuda.Event(), cuda.Event()
        start.record()
        for _ in range(number):
            call()
        end.record()

        def seconds() -> float:
            end.synchronize()
            return float(cuda.get_elapsed_time(start, end)) / 1e3

        return seconds

    def peak_memory(self, call: Call) -> int:
        changes: list[int] = []
        methods = {
            "name": "flopwatch",
            "malloc_postprocess": lambda _, **event: changes.append(event["mem_size"]),
            "free_postprocess": lambda _, **event: changes.append(-event["mem_size"]),
        }
        with type("Counter", (self.module.cuda.MemoryHook,), methods)():
            call()
        return peak_of(changes)

    def clocks(self) -> GpuClocks | None:
        return self._monitor.clocks()

    def release(self) -> None:
        self.module.get_default_memory_pool().free_all_blocks()

    def copier(self, source: Any, target: Any) -> Call:
        return partial(target.data.copy_from_device_async, source.data, source.nbytes)
