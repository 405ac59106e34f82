"""Register a machine without asking questions."""

import os
from typing import Any

from asv import util
from asv.machine import Machine, MachineCollection

from flopwatch.core.errors import UserError


def load_machine(given: str | None, path: str | None = None) -> dict[str, Any]:
    """Return asv's description of this machine. Its key `machine` has the name in the results."""
    name = given or os.environ.get("FLOPWATCH_MACHINE") or Machine.get_unique_machine_name()
    if "/" in name or name.startswith("."):
        raise UserError(
            f"the machine's name is that of a folder, so it cannot be {name!r}: "
            "it may neither hold a slash nor start with a dot"
        )
    try:
        MachineCollection.load(name, _path=path)
    except util.UserError:
        MachineCollection.save(name, {**Machine.get_defaults(), "machine": name}, _path=path)
    return dict(vars(Machine.load(machine_name=name, _path=path)))
