"""What the devices on an NVIDIA GPU share: the driver, its precision overrides, and NVML."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flopwatch.core.errors import Skip
from flopwatch.core.machine import TORCH_BACKEND, cuda_major
from flopwatch.core.records import GpuClocks
from flopwatch.devices.opening import ignore_variables, variables

VENDOR = 0x10DE

# Idling, and clocks that the user has fixed, are not throttling.
_THROTTLES = {
    "SwPowerCap": "power cap",
    "HwPowerBrakeSlowdown": "power brake",
    "SwThermalSlowdown": "temperature",
    "HwThermalSlowdown": "critical temperature",
    "HwSlowdown": "hardware slowdown",
    "SyncBoost": "sync boost",
}
_FIRST_DRIVERS = {12: 525, 13: 580}
# torch drops old builds, so each comes with the last release that is known to have it.
_BY_UV = "pin torch {} or older, put uv on the path and set {}={} on this machine"
_OTHER_BUILDS = {
    "torch": {
        12: _BY_UV.format("2.14", TORCH_BACKEND, "cu126"),
        None: _BY_UV.format("2.13", TORCH_BACKEND, "rocm7.2"),
    },
    "cupy": {12: "pin cupy-cuda12x in place of cupy-cuda13x", None: "install CuPy's ROCm build"},
}


def prepare_cuda() -> dict[str, str]:
    """Call this before a CUDA library loads. Returns the variables that bear on its speed.

    Raises Skip if there is no driver, which saves the seconds that the import would take.
    """
    # ROCm builds of torch and CuPy offer AMD's GPUs under the same names.
    if cuda_major() is None and not Path("/dev/kfd").exists():
        raise Skip("no NVIDIA driver was found; this device needs an NVIDIA GPU and its driver")
    ignore_variables(
        "NVIDIA_TF32_OVERRIDE",
        "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE",
        "CUPY_TF32",
        "CUBLAS_EMULATE_SINGLE_PRECISION",
        "CUBLAS_EMULATE_DOUBLE_PRECISION",
    )
    return variables("CUDA_LAUNCH_BLOCKING", "CUBLAS_WORKSPACE_CONFIG")


def no_cuda_gpu(detail: str, library: str, built_for: int | None) -> Skip:
    """Say what keeps `library` from a GPU. It is `built_for` that major version of CUDA, if any."""
    driver = cuda_major()
    if driver is None:  # only AMD's driver is there
        rocm = _OTHER_BUILDS[library][None]
        return Skip(
            f"{detail}; for an AMD GPU, {rocm}" if built_for else f"{detail}; check amd-smi"
        )
    if built_for and driver < built_for:
        needed = _FIRST_DRIVERS.get(built_for)
        other = _OTHER_BUILDS[library].get(driver)
        return Skip(
            f"this build of {library} is for CUDA {built_for}, and the NVIDIA driver has {driver};"
            + (f" install driver {needed} or later" if needed else " install a newer driver")
            + (f", or {other}" if other else "")
        )
    hidden = "".join(f"; {k} is {v!r}" for k, v in variables("CUDA_VISIBLE_DEVICES").items())
    return Skip(f"{detail}; check nvidia-smi{hidden}")


@dataclass(frozen=True)
class Monitor:
    """NVML's view of one GPU. It is empty where NVML is missing or does not know the GPU.

    NVML numbers GPUs in its own order and ignores CUDA_VISIBLE_DEVICES, so none is found by index.
    """

    driver: str | None = None
    handle: Any = None

    @classmethod
    def by_uuid(cls, uuid: str) -> "Monitor":
        return cls._find(lambda nvml: [nvml.nvmlDeviceGetHandleByUUID(f"GPU-{uuid}")])

    @classmethod
    def by_bus(cls, address: str) -> "Monitor":
        return cls._find(lambda nvml: [nvml.nvmlDeviceGetHandleByPciBusId(address)])

    @classmethod
    def by_model(cls, device_id: int) -> "Monitor":
        """Among several GPUs of one model this gives no clocks, rather than another GPU's."""

        def matches(nvml: Any) -> list[Any]:
            gpus = map(nvml.nvmlDeviceGetHandleByIndex, range(nvml.nvmlDeviceGetCount()))
            wanted = device_id << 16 | VENDOR
            return [gpu for gpu in gpus if nvml.nvmlDeviceGetPciInfo(gpu).pciDeviceId == wanted]

        return cls._find(matches)

    @classmethod
    def _find(cls, matches: Callable[[Any], list[Any]]) -> "Monitor":
        import pynvml

        driver = handle = None
        try:
            pynvml.nvmlInit()
            driver = f"NVIDIA {pynvml.nvmlSystemGetDriverVersion()}"
            gpus = matches(pynvml)
            handle = gpus[0] if len(gpus) == 1 else None
        except pynvml.NVMLError:
            pass  # Containers, MIG and integrated GPUs each refuse some of these.
        return cls(driver, handle)

    def clocks(self) -> GpuClocks | None:
        if self.handle is None:
            return None
        import pynvml

        try:
            core = pynvml.nvmlDeviceGetClockInfo(self.handle, pynvml.NVML_CLOCK_SM)
            memory = pynvml.nvmlDeviceGetClockInfo(self.handle, pynvml.NVML_CLOCK_MEM)
            try:
                mask = pynvml.nvmlDeviceGetCurrentClocksEventReasons(self.handle)
            except pynvml.NVMLError_FunctionNotFound:  # Drivers before 535 have only the old name.
                mask = pynvml.nvmlDeviceGetCurrentClocksThrottleReasons(self.handle)
        except pynvml.NVMLError:
            return None
        causes = tuple(
            cause
            for flag, cause in _THROTTLES.items()
            if mask & getattr(pynvml, f"nvmlClocksEventReason{flag}")
        )
        return GpuClocks(core, memory, causes)
