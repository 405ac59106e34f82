"""The report of `flopwatch bench`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from flopwatch.core.case import ERROR_UNIT
from flopwatch.core.records import Ceilings, DeviceInfo
from flopwatch.core.units import metric
from flopwatch.report.devices import bytes_or_blank, device_label, devices_json, machine_summary
from flopwatch.report.document import Block, Table
from flopwatch.report.grid import BASELINE, Cell, Outcome
from flopwatch.report.grid_table import MARKS, grid_blocks, marks_in
from flopwatch.report.implementations import implementation_blocks

_SPEEDUP = (
    "The first implementation is the baseline. A speedup has its 99% interval, and comes from"
    " turns of the two, which the machine's drift moves less than it does the times."
)


def _peaks(devices: Sequence[DeviceInfo]) -> Table:
    ceilings = [device.ceilings or Ceilings() for device in devices]
    dtypes = sorted({dtype for each in ceilings for dtype in each.flops_per_second})
    rows = []
    for device, each in zip(devices, ceilings, strict=True):
        rates = [(each.bytes_per_second, "B/s")]
        rates += [(each.flops_per_second.get(dtype), "FLOP/s") for dtype in dtypes]
        peaks = [metric(rate, unit) if rate else "" for rate, unit in rates]
        rows.append(
            [device_label(device), device.model or "", bytes_or_blank(device.cache), *peaks]
        )
    header = ["device", "model", "cache", "peak B/s", *(f"peak {dtype}" for dtype in dtypes)]
    return Table(header, rows, right=range(2, len(header)))


def _missing(devices: Sequence[DeviceInfo]) -> Iterator[str]:
    """Sum up the missing devices in one line. A reason gives its cause first, then a remedy."""
    brief = any(device.available for device in devices)
    names: dict[str, list[str]] = defaultdict(list)
    for device in devices:
        if not device.available:
            reason = device.reason or ""
            names[reason.partition(";")[0] if brief else reason].append(device.name)
    if names:
        causes = "; ".join(f"{', '.join(some)} ({cause})" for cause, some in names.items())
        yield f"Missing: {causes}." + " See flopwatch devices." * brief


def bench_report(outcome: Outcome) -> list[Block]:
    blocks: list[Block] = [machine_summary(outcome.machine)]
    if available := [device for device in outcome.devices if device.available]:
        blocks.append(_peaks(available))
    blocks += _missing(outcome.devices)
    if outcome.cold:
        blocks.append("Cold: the cache was cleared before each call, outside the timing.")
    grids = [grid for grid in outcome.grids() if len(grid.cells[0].case.params) == 3]
    for cells in outcome.families():
        own = [grid for grid in grids if grid.benchmark == cells[0].case.benchmark]
        blocks += [b for grid in own for b in grid_blocks(grid)] or implementation_blocks(cells)
    if any(cell.result.speedup for cell in outcome.cells):
        blocks.append(_SPEEDUP)
    if outcome.plain:
        rows = [(c.case.name, c.text, c.result.reason or "") for c in outcome.plain]
        blocks.append(Table(("case", "value", ""), rows, right=[1]))
    if used := {mark for grid in grids for mark in marks_in(grid)}:
        blocks.append("; ".join(f"[{mark}] {text}" for mark, text in MARKS.items() if mark in used))
    return blocks


def _case_json(cell: Cell) -> dict[str, object]:
    result, share = cell.result, cell.share
    return {
        "name": result.name,
        "status": result.status,
        "reason": result.reason,
        "seconds": cell.seconds,
        "device_seconds": result.device_seconds,
        "cpu_seconds": result.cpu_seconds,
        "flops_per_second": cell.flops_per_second,
        "bytes_per_second": cell.bytes_per_second,
        "error": result.value if cell.case.unit == ERROR_UNIT else result.error,
        "tolerance": result.tolerance,
        "checked": result.error is not None
        or (cell.case.unit == ERROR_UNIT and result.status == "ok"),
        "speedup": result.speedup and asdict(result.speedup),
        "device": cell.case.device,
        "software": cell.device.software,
        "value": result.value,
        "unit": cell.case.unit,
        "samples": result.samples,
        "share": share and {**asdict(share), "above": share.above},
        "clocks": result.clocks and asdict(result.clocks),
        "facts": result.facts,
    }


def bench_json(outcome: Outcome) -> dict[str, object]:
    crossovers = [
        {"benchmark": grid.benchmark, "dtype": grid.variant, "device": name, "against": BASELINE}
        | asdict(found)
        for grid in outcome.grids()
        for name, found in grid.crossovers().items()
    ]
    return {
        "cases": [_case_json(cell) for cell in outcome.cells],
        "crossovers": crossovers,
        "cold": outcome.cold,
        **devices_json(outcome.machine, outcome.devices),
    }
