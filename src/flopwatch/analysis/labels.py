"""Name runners by their hardware, since a machine's own name is often a hash."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from flopwatch.store.history import Runner, StoredRun

_DECORATION = re.compile(
    r"NVIDIA (?=NVIDIA|GeForce|RTX)|\s*\([^()]*\)|\s+(CPU\b|(\d+-Core )?Processor\b|@.*)"
)
_LONGEST_NAME, _TAIL = 20, 8


def hardware_name(by_time: Sequence[StoredRun]) -> str:
    """Return the GPU that the runs name last, or else the CPU."""
    gpus = (
        name
        for run in reversed(by_time)
        for name in (*(d.model for d in run.devices if d.gpu), run.facts.get("asv", {}).get("gpu"))
    )
    cpus = (scope.get("cpu") for run in reversed(by_time) for scope in run.facts.values())
    words = _DECORATION.sub("", next(filter(None, gpus), "") or next(filter(None, cpus), ""))
    return " ".join(dict.fromkeys(words.split()))


def runner_labels(hardware: Mapping[Runner, str]) -> dict[Runner, str]:
    """Add as much of the machine's name and the environment's as tells the runners apart."""
    machines = Counter(runner.machine for runner in hardware)
    tails = Counter(machine[-_TAIL:] for machine in machines)
    labels = {}
    for runner, model in hardware.items():
        name = runner.machine
        if model and len(name) > _LONGEST_NAME and tails[name[-_TAIL:]] == 1:
            name = f"…{name[-_TAIL:]}"
        if machines[runner.machine] > 1:
            parts = [o.environment.split("-") for o in hardware if o.machine == runner.machine]
            own = [
                part for part in runner.environment.split("-") if any(part not in p for p in parts)
            ]
            name += f", {'-'.join(own) or runner.environment}"
        labels[runner] = f"{model} ({name})" if model else name
    return labels
