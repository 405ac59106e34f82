"""What a measurement finds. Workers send these to the host, and the run log stores them."""

from dataclasses import dataclass, field
from typing import Literal

Status = Literal["ok", "skipped", "failed"]


@dataclass(frozen=True)
class Work:
    """What one call must do at the least. `bytes` counts each input and output once."""

    flops: int = 0
    bytes: int = 0


@dataclass(frozen=True)
class Ceilings:
    """The best rates measured on a device. `flops_per_second` is keyed by dtype."""

    bytes_per_second: float | None = None
    flops_per_second: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class DeviceInfo:
    """A device as it was found, or the reason why it was not.

    `gpu` is real graphics hardware, and `software` is an OpenCL or Vulkan driver that runs on the
    CPU; a CPU library is neither. Sizes are in bytes. `usable_cores` is given with the ceilings of
    a device on the CPU, if affinity or a quota left it fewer than the machine has.
    """

    name: str
    available: bool = True
    reason: str | None = None
    gpu: bool = False
    software: bool = False
    model: str | None = None
    driver: str | None = None
    memory: int | None = None
    largest_array: int | None = None
    cache: int | None = None
    dtypes: tuple[str, ...] = ()
    libraries: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    ceilings: Ceilings | None = None
    usable_cores: float | None = None


@dataclass(frozen=True)
class MachineInfo:
    """The computer around the devices."""

    os: str
    arch: str
    python: str
    cpu: str
    logical_cores: int
    memory: int
    physical_cores: int | None = None
    megahertz: float | None = None


@dataclass(frozen=True)
class GpuClocks:
    """An NVIDIA GPU's clocks right after a case, and what held them down, if anything did."""

    core_megahertz: int
    memory_megahertz: int
    throttled_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class CaseResult:
    """One case's outcome.

    `samples` has one number per process and `value` is their median: seconds per call for a
    `time_*` case, and the returned number for any other. `number` is the calls in a batch.
    `facts` are further figures that the benchmark derives from its output.
    """

    name: str
    status: Status
    reason: str | None = None
    value: float | None = None
    samples: tuple[float, ...] = ()
    number: int | None = None
    device_seconds: float | None = None
    cpu_seconds: float | None = None
    error: float | None = None
    tolerance: float | None = None
    work: Work | None = None
    clocks: GpuClocks | None = None
    facts: dict[str, float] = field(default_factory=dict)
