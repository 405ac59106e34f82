"""The report of `flopwatch devices`, and the names that other reports give a machine's parts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from flopwatch.core.records import DeviceInfo, MachineInfo
from flopwatch.core.units import counted, metric
from flopwatch.report.document import Block, Heading, Table


def device_label(device: DeviceInfo) -> str:
    return f"{device.name} (software)" if device.software else device.name


def bytes_or_blank(size: int | None) -> str:
    return metric(size, "B") if size else ""


def machine_summary(machine: MachineInfo) -> str:
    cores = counted(machine.logical_cores, "logical core")
    if machine.physical_cores:
        cores = f"{machine.physical_cores} physical and {cores}"
    speed = f" at {metric(machine.megahertz * 1e6, 'Hz')}" if machine.megahertz else ""
    return (
        f"{machine.cpu} ({machine.arch}), {cores}{speed}, {metric(machine.memory, 'B')} of RAM;"
        f" {machine.os}; Python {machine.python}"
    )


def _pairs(values: Mapping[str, str], separator: str) -> str:
    return ", ".join(f"{key}{separator}{value}" for key, value in values.items())


def _details(device: DeviceInfo) -> list[list[str]]:
    sizes = {"in all": device.memory, "an array": device.largest_array, "of cache": device.cache}
    facts = {
        "model": device.model,
        "driver": device.driver,
        "memory": ", ".join(f"{metric(size, 'B')} {of}" for of, size in sizes.items() if size),
        "dtypes": ", ".join(device.dtypes),
        "libraries": _pairs(device.libraries, " "),
        "settings": _pairs(device.settings, "="),
    }
    rows = [["", name, value] for name, value in facts.items() if value]
    rows[0][0] = device_label(device)
    return rows


def devices_report(machine: MachineInfo, devices: Sequence[DeviceInfo]) -> list[Block]:
    blocks: list[Block] = [Heading("Machine"), machine_summary(machine)]
    if rows := [row for device in devices if device.available for row in _details(device)]:
        blocks += [Heading("Devices"), Table(["device", "", ""], rows)]
    if any(device.software for device in devices):
        blocks.append("A software device runs on the CPU. Its times say nothing about a GPU.")
    if rows := [[device.name, device.reason or ""] for device in devices if not device.available]:
        blocks += [Heading("Missing"), Table(["device", "reason"], rows)]
    return blocks


def devices_json(machine: MachineInfo, devices: Sequence[DeviceInfo]) -> dict[str, object]:
    return {"machine": asdict(machine), "devices": [asdict(device) for device in devices]}
