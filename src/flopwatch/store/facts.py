"""What a run recorded of its environment, as text that two runs can be compared by."""

from collections.abc import Mapping

from flopwatch.store.entries import RunHead
from flopwatch.store.result_file import ResultFile
from flopwatch.store.stored_json import as_text

Facts = Mapping[str, Mapping[str, str]]
"""Names and values, by scope: a device's name, or one of HOST_SCOPES."""

HOST_SCOPES = ("asv", "machine", "libraries")


def facts_of_file(file: ResultFile) -> Facts:
    found = {**file.requirements, **file.params, **file.env_vars}
    found.pop("machine", None)
    ram = str(found.get("ram"))
    if ram.isdecimal() and len(ram) < 20:  # its last digits differ from boot to boot
        found["ram"] = f"{float(f'{int(ram):.2g}'):.0f}"
    return {"asv": _texts(found)}


def facts_of_run(run: RunHead) -> Facts:
    system = run.system
    machine = {
        "os": system.os,
        "arch": system.arch,
        "python": system.python,
        "cpu": system.cpu,
        "cores": system.logical_cores,
        "memory": f"{(system.memory + 2**29) >> 30} GiB",
    }
    facts = {"machine": _texts(machine), "libraries": run.libraries}
    for device in run.devices:
        if device.available:
            described = {"model": device.model, "driver": device.driver}
            facts[device.name] = _texts({**described, **device.libraries, **device.settings})
    return {scope: found for scope, found in facts.items() if found}


def _texts(found: Mapping[str, object]) -> dict[str, str]:
    return {as_text(k): as_text(v) for k, v in found.items() if v not in (None, "")}
