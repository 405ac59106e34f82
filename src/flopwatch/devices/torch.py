"""PyTorch on the CPU, on CUDA and on Apple's Metal."""

import re
import sys
from collections.abc import Callable
from typing import Any, ClassVar

from flopwatch.arrays import HostArray, aligned, aligned_empty
from flopwatch.core.errors import Skip
from flopwatch.core.machine import (
    cpu_model,
    describe_system,
    last_level_caches,
    total_memory,
)
from flopwatch.core.records import DeviceInfo, GpuClocks
from flopwatch.devices.array_library import ArrayLibrary
from flopwatch.devices.base import Call, Reading
from flopwatch.devices.dtypes import DTYPES, NARROW, dtype_of, host_dtype
from flopwatch.devices.memory import host_peak
from flopwatch.devices.nvidia import Monitor, no_cuda_gpu, prepare_cuda
from flopwatch.devices.opening import ignore_variables, load, variables


class _Torch(ArrayLibrary[Any]):
    library = "torch"
    place: ClassVar[str]

    def __init__(self) -> None:
        self.module = torch = load("torch")
        torch.set_float32_matmul_precision("highest")
        self._libraries = {"torch": str(torch.__version__)}
        self._settings = {"float32_matmul": torch.get_float32_matmul_precision()}

    def upload(self, host: HostArray) -> Any:
        return self.module.from_numpy(aligned(host)).to(self.place)

    def write(self, array: Any, host: HostArray) -> None:
        # Through `data`, so that autograd does not count it as a change of a saved tensor.
        array.data.copy_(self.module.from_numpy(aligned(host)))

    def narrowed(self, array: Any, dtype: str) -> Any:
        return array.to(getattr(self.module, dtype))

    def reader(self, array: Any) -> Callable[[], HostArray]:
        host = aligned_empty(tuple(array.shape), host_dtype(dtype_of(array.dtype)))
        copy = self.module.from_numpy(host).copy_
        array = array.detach()

        def read() -> HostArray:
            copy(array)
            return host

        return read


class TorchCpu(_Torch):
    place = "cpu"

    def __init__(self) -> None:
        ignore_variables("ONEDNN_DEFAULT_FPMATH_MODE", "DNNL_DEFAULT_FPMATH_MODE")
        super().__init__()
        torch = self.module
        blas = re.search(r"BLAS_INFO=(\w+)", torch.__config__.show())
        self.info = DeviceInfo(
            "torch-cpu",
            model=cpu_model(),
            memory=total_memory(),
            cache=sum(last_level_caches()) or None,
            dtypes=(*DTYPES, *NARROW),
            libraries=self._libraries,
            settings={
                "blas": blas[1] if blas else "unknown",
                "threads": str(torch.get_num_threads()),
                "simd": torch.backends.cpu.get_cpu_capability(),
                **self._settings,
                **variables("MKL_NUM_THREADS", "OMP_PROC_BIND", "OMP_WAIT_POLICY"),
            },
        )

    def reader(self, array: Any) -> Callable[[], HostArray]:
        if dtype_of(array.dtype).name in NARROW:
            return super().reader(array)
        host: HostArray = array.detach().numpy()
        return lambda: host

    def peak_memory(self, call: Call) -> int:
        return host_peak(call)

    def wait(self) -> None:
        pass


class TorchCuda(_Torch):
    place = "cuda"

    def __init__(self) -> None:
        environment = prepare_cuda()
        super().__init__()
        torch = self.module
        if not torch.backends.cuda.is_built():
            raise Skip(f"torch {torch.__version__} is built for the CPU alone; install a GPU build")
        if not torch.cuda.is_available():
            built_for = torch.version.cuda and int(torch.version.cuda.partition(".")[0])
            raise no_cuda_gpu(f"torch {torch.__version__} finds no GPU", "torch", built_for)
        matmul = torch.backends.cuda.matmul
        torch.backends.cudnn.allow_tf32 = False
        matmul.allow_fp16_reduced_precision_reduction = False
        matmul.allow_bf16_reduced_precision_reduction = False
        matmul.allow_fp16_accumulation = False
        gpu = torch.cuda.get_device_properties(torch.cuda.current_device())
        toolkit = {"hip": torch.version.hip} if torch.version.hip else {"cuda": torch.version.cuda}
        self._monitor = Monitor.by_uuid(str(gpu.uuid))
        # torch.cuda.synchronize() also switches devices in Python, which takes microseconds.
        self._synchronize = torch._C._cuda_synchronize
        # torch creates an event when it is first recorded. That outlasts a clearing of the cache,
        # and the launch's latency would then be on the clock.
        self._events = [torch.cuda.Event(enable_timing=True) for _ in range(2)]
        self.clock(self.wait, 1)
        self.info = DeviceInfo(
            "torch-cuda",
            gpu=True,
            integrated=gpu.is_integrated,
            model=gpu.name,
            driver=self._monitor.driver,
            memory=gpu.total_memory,
            cache=gpu.L2_cache_size,
            dtypes=(*DTYPES, *NARROW),
            libraries=self._libraries | toolkit,
            settings={
                "tf32": "on" if matmul.allow_tf32 else "off",
                "float16_accumulation": "float32",
                **self._settings,
                **environment,
            },
        )

    def wait(self) -> None:
        self._synchronize()

    def clock(self, call: Call, number: int) -> Reading:
        stream, (start, end) = self.module.cuda.current_stream(), self._events
        start.record(stream)
        for _ in range(number):
            call()
        end.record(stream)

        def seconds() -> float:
            end.synchronize()
            return float(start.elapsed_time(end)) / 1e3

        return seconds

    def peak_memory(self, call: Call) -> int:
        cuda = self.module.cuda
        cuda.reset_peak_memory_stats()
        before = cuda.memory_stats()
        call()
        self.wait()
        # The allocator hands out blocks of up to 1 MB more than is asked for. Its other back end,
        # cudaMallocAsync, counts only those.
        kind = "requested" if cuda.get_allocator_backend() == "native" else "allocated"
        peak: int = cuda.memory_stats()[f"{kind}_bytes.all.peak"]
        return peak - int(before[f"{kind}_bytes.all.current"])

    def clocks(self) -> GpuClocks | None:
        return self._monitor.clocks()

    def release(self) -> None:
        self.module.cuda.empty_cache()


class TorchMps(_Torch):
    """Has no device clock: waiting for an MPS event can hang."""

    place = "mps"

    def __init__(self) -> None:
        if sys.platform != "darwin":
            raise Skip("this is not macOS; this device needs a Mac with Apple silicon")
        ignore_variables("PYTORCH_MPS_FAST_MATH", "PYTORCH_ENABLE_MPS_FALLBACK")
        super().__init__()
        torch = self.module
        if not torch.backends.mps.is_available():
            raise Skip("torch finds no Metal GPU; it needs Apple silicon and macOS 14 or later")
        self.info = DeviceInfo(
            "torch-mps",
            gpu=True,
            integrated=True,
            model=torch.backends.mps.get_name(),
            driver=describe_system(),
            memory=torch.mps.recommended_max_memory(),
            dtypes=(*(d for d in DTYPES if d not in ("float64", "complex128")), "bfloat16"),
            libraries=self._libraries,
            settings={
                "fast_math": "off",
                **self._settings,
                **variables("PYTORCH_MPS_PREFER_METAL"),
            },
        )

    def wait(self) -> None:
        self.module.mps.synchronize()

    def release(self) -> None:
        self.module.mps.empty_cache()
