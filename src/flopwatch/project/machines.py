"""Register a machine without asking questions."""

import os
from collections.abc import Callable
from typing import Any

from asv import util
from asv.machine import Machine, MachineCollection


def load(original: Callable[..., Any], **options: Any) -> Any:
    if not options.get("interactive") or options.get("force_interactive"):
        return original(**options)
    name = (
        options.get("machine_name")
        or os.environ.get("FLOPWATCH_MACHINE")
        or Machine.get_unique_machine_name()
    )
    if "/" in name or name.startswith("."):
        raise util.UserError(
            f"the machine's name is that of a folder, so it cannot be {name!r}: "
            "it may neither hold a slash nor start with a dot"
        )
    path = options.get("_path")
    try:
        MachineCollection.load(name, _path=path)
    except util.UserError:
        MachineCollection.save(name, {**Machine.get_defaults(), "machine": name}, _path=path)
    return original(**{**options, "machine_name": name})


def machine_name(given: str | None, path: str | None = None) -> str:
    """Return the name under which asv stores this machine's results."""
    return str(Machine.load(machine_name=given, _path=path, interactive=True).machine)
