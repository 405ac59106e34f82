"""What a measurement finds. Workers send these to the host, and the run log stores them."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

Status = Literal["ok", "skipped", "failed"]
CHANGED = "slower", "changed", "faster"
"""The verdicts that say that a case has changed."""


def _real(value: Any) -> float:
    return float(value.item() if hasattr(value, "item") else value)


def _count(value: Any) -> int:
    """Round to a whole number. What is no finite number counts as not declared."""
    if type(value) is int:
        return value
    number = 0.0 if value is None else _real(value)
    return round(number) if math.isfinite(number) else 0


_CONVERSIONS: dict[object, Callable[[Any], object]] = {
    bool: bool,
    int: _count,
    int | None: lambda value: None if value is None else _count(value),
    float | None: lambda value: None if value is None else _real(value),
    str | None: lambda value: None if value is None else str(value),
    tuple[float, ...]: lambda values: tuple(map(_real, values)),
    tuple[str, ...]: lambda values: tuple(map(str, values)),
    dict[str, float]: lambda table: {str(k): _real(v) for k, v in table.items() if v is not None},
    dict[str, str]: lambda table: {str(k): str(v) for k, v in table.items() if v is not None},
}


@dataclass(frozen=True)
class _Record:
    """Holds Python's own types, whatever it was given.

    The log has no place for a NumPy scalar, and the host's NumPy may not unpickle a worker's.
    """

    def __post_init__(self) -> None:
        record: type = type(self)
        for name, convert in _conversions_of(record):
            value = getattr(self, name)
            try:
                object.__setattr__(self, name, convert(value))
            except (TypeError, ValueError, AttributeError, RuntimeError) as error:
                raise TypeError(f"{name} cannot be {value!r:.80} ({error})") from None


@functools.cache
def _conversions_of(record: type) -> list[tuple[str, Callable[[Any], object]]]:
    return [(f.name, _CONVERSIONS[f.type]) for f in fields(record) if f.type in _CONVERSIONS]


@dataclass(frozen=True)
class Work(_Record):
    """What one call must do at the least, rounded. `bytes` counts each input and output once."""

    flops: int = 0
    bytes: int = 0


@dataclass(frozen=True)
class Ceilings(_Record):
    """The best rates measured on a device. `flops_per_second` is keyed by dtype."""

    bytes_per_second: float | None = None
    flops_per_second: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class DeviceInfo(_Record):
    """A device as it was found, or the reason why it was not.

    `gpu` is real graphics hardware, and `software` is an OpenCL or Vulkan driver that runs on the
    CPU; a CPU library is neither. An `integrated` GPU uses the host's memory. Sizes are in bytes.
    `usable_cores` is given with the ceilings of a device on the CPU, if affinity or a quota left it
    fewer than the machine has.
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
    integrated: bool = False


@dataclass(frozen=True)
class MachineInfo(_Record):
    """The computer around the devices. A `hosted` runner is another one in each job."""

    os: str
    arch: str
    python: str
    cpu: str
    logical_cores: int
    memory: int
    physical_cores: int | None = None
    megahertz: float | None = None
    hosted: bool = False


@dataclass(frozen=True)
class GpuClocks(_Record):
    """An NVIDIA GPU's clocks right after a case, and what held them down, if anything did."""

    core_megahertz: int
    memory_megahertz: int
    throttled_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hotspot:
    """A place whose seconds per call have moved: a function, or an operator or a kernel.

    Only a function has a file. The calls are given if they differ, and `bytes` is the change in
    what an operator allocates. `line` is that of the slower side. One that `is_part` lies
    within those before it.
    """

    function: str
    before: float
    after: float
    file: str | None = None
    line: int | None = None
    in_diff: bool = False
    calls_before: int | None = None
    calls_after: int | None = None
    bytes: int | None = None
    is_part: bool = False

    def reversed(self) -> "Hotspot":
        return replace(
            self,
            before=self.after,
            after=self.before,
            calls_before=self.calls_after,
            calls_after=self.calls_before,
            bytes=self.bytes and -self.bytes,
        )


@dataclass(frozen=True)
class Change:
    """A case against the run's partner: the verdict of a comparison, or `untouched`.

    `ratio` is this commit over the partner, and `error` the standard error of its logarithm.
    """

    verdict: str
    ratio: float = 1.0
    low: float | None = None
    high: float | None = None
    error: float | None = None
    pairs: int | None = None
    why: tuple[Hotspot, ...] | None = None


@dataclass(frozen=True)
class Speedup:
    """The baseline's time over a case's, from pairs, with its 99% interval."""

    ratio: float
    low: float
    high: float


@dataclass(frozen=True)
class CaseResult(_Record):
    """One case's outcome.

    `samples` has one number per process and `value` is their median: seconds per call for a
    `time_*` case, and the returned number for any other. `number` is the calls in a batch.
    `facts` are further figures that the benchmark derives from its output. A result that was
    checked has an `error`.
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
    change: Change | None = None
    speedup: Speedup | None = None
