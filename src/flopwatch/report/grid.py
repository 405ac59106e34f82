"""The outcome of `flopwatch bench`, arranged as grids of size by device."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from flopwatch.core.case import Case, parameter_label
from flopwatch.core.records import CaseResult, DeviceInfo, MachineInfo, Work
from flopwatch.core.units import quantity
from flopwatch.report.crossover import Crossover, crossover
from flopwatch.report.devices import device_label
from flopwatch.stats.roofline import Share, share_of_ceiling

BASELINE = "numpy"
READ_BACK = "_readback"
PLAIN = DeviceInfo("")
"""Stands for the device of a plain asv benchmark."""


@dataclass(frozen=True)
class Cell:
    case: Case
    result: CaseResult
    device: DeviceInfo

    @cached_property
    def dtype(self) -> str:
        return self.case.dtype

    @cached_property
    def _sides(self) -> list[int]:
        """Empty for a size that is neither a number nor a shape."""
        sides = self.case.params[2].strip("(,)").split(", ")
        return list(map(int, sides)) if all(map(str.isdigit, sides)) else []

    @property
    def size(self) -> str:
        """The size as a table shows it."""
        if len(self._sides) == 1:
            return f"{self._sides[0]:,}"
        return "x".join(map(str, self._sides)) or self.case.params[2]

    def label(self, axis: int) -> str:
        """A parameter as a table shows it."""
        if axis == 0:
            return device_label(self.device)
        return self.size if axis == 2 else parameter_label(self.case.params[axis])

    @property
    def text(self) -> str:
        """The value as a table shows it, or why there is none."""
        if self.result.status != "ok" or self.result.value is None:
            return "FAILED" if self.result.status == "failed" else "skipped"
        return quantity(self.result.value, self.case.unit)

    @property
    def unchecked(self) -> bool:
        return self.seconds is not None and self.result.error is None

    @property
    def extent(self) -> int | None:
        """The size as a number: for a shape, its count of elements."""
        return math.prod(self._sides) if self._sides else None

    @property
    def seconds(self) -> float | None:
        return self.result.value if self.case.timed and self.result.status == "ok" else None

    @property
    def flops_per_second(self) -> float | None:
        return self._rate((self.result.work or Work()).flops)

    @property
    def bytes_per_second(self) -> float | None:
        return self._rate((self.result.work or Work()).bytes)

    def _rate(self, amount: int) -> float | None:
        return amount / self.seconds if amount and self.seconds else None

    @cached_property
    def share(self) -> Share | None:
        if self.device is PLAIN:
            return None
        return share_of_ceiling(self.seconds or 0, self.result.work, self.dtype, self.device)


@dataclass(frozen=True)
class Grid:
    """One benchmark on the available devices. `variant` is the dtype and any axes after size."""

    benchmark: str
    variant: str
    cells: tuple[Cell, ...]

    @property
    def devices(self) -> list[DeviceInfo]:
        return list({cell.device.name: cell.device for cell in self.cells}.values())

    @property
    def sizes(self) -> list[str]:
        return list(dict.fromkeys(c.size for c in sorted(self.cells, key=lambda c: c.extent or 0)))

    def column(self, device: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.device.name == device]

    def crossovers(self) -> dict[str, Crossover]:
        """Say from which size each device beats the baseline. One size alone tells no trend."""

        def times(device: str) -> dict[int, float]:
            return {c.extent: c.seconds for c in self.column(device) if c.extent and c.seconds}

        baseline = times(BASELINE)
        others = {d.name: times(d.name) for d in self.devices if d.name != BASELINE}
        return {
            name: found
            for name, own in others.items()
            if len(own.keys() & baseline) > 1 and (found := crossover(own, baseline))
        }


@dataclass(frozen=True)
class Outcome:
    machine: MachineInfo
    devices: tuple[DeviceInfo, ...]
    cells: tuple[Cell, ...]
    cold: bool

    @property
    def plain(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.device is PLAIN]

    def has(self, status: str) -> bool:
        return any(cell.result.status == status for cell in self.cells)

    def families(self) -> list[tuple[Cell, ...]]:
        """The cells of each benchmark, on the available devices."""
        groups: dict[str, list[Cell]] = defaultdict(list)
        for cell in self.cells:
            if cell.device is not PLAIN and cell.device.available:
                groups[cell.case.benchmark].append(cell)
        return list(map(tuple, groups.values()))

    def grids(self) -> list[Grid]:
        groups: dict[tuple[str, str], list[Cell]] = defaultdict(list)
        for cell in self.cells:
            if cell.device is not PLAIN and cell.device.available:
                variant = ", ".join([cell.dtype, *cell.case.params[3:]])
                groups[cell.case.benchmark, variant].append(cell)
        return [Grid(*key, tuple(cells)) for key, cells in groups.items()]
