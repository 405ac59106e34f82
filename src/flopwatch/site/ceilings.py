"""The best ceilings that any logged run found on a machine's hardware."""

import functools
from collections import defaultdict
from dataclasses import dataclass, field, replace

from flopwatch.core.records import Ceilings, DeviceInfo
from flopwatch.devices.hardware import Hardware, hardware_of
from flopwatch.site.snapshots import Snapshot
from flopwatch.stats.roofline import BANDWIDTH_LIFETIME, best_ceilings, ceilings_for
from flopwatch.store.facts import Facts
from flopwatch.store.history import History

Host = tuple[object, ...]


@dataclass
class _Logged:
    """`bandwidths` are by the time of their run."""

    best: Ceilings = field(default_factory=Ceilings)
    bandwidths: list[tuple[int, float]] = field(default_factory=list)

    def since(self, time: int) -> Ceilings:
        rates = (rate for when, rate in self.bandwidths if when > time)
        return replace(self.best, bytes_per_second=max(rates, default=None))


def _host(machine: str, facts: Facts, device: DeviceInfo) -> Host:
    """One name may stand for several computers, as a hosted runner's does."""
    system = facts.get("machine", {})
    return machine, system.get("cpu"), system.get("cores"), device.usable_cores


@functools.lru_cache(maxsize=1)
def _logged(history: History) -> dict[Host, dict[Hardware, _Logged]]:
    found: dict[Host, dict[Hardware, _Logged]] = defaultdict(lambda: defaultdict(_Logged))
    for run in history.runs:
        for device in run.devices:
            if device.ceilings and (hardware := hardware_of(device)):
                logged = found[_host(run.runner.machine, run.facts, device)][hardware]
                logged.best = best_ceilings([logged.best, device.ceilings])
                if device.ceilings.bytes_per_second:
                    logged.bandwidths.append((run.time, device.ceilings.bytes_per_second))
    return found


def with_best_ceilings(history: History, snapshot: Snapshot, device: DeviceInfo) -> DeviceInfo:
    hardware = hardware_of(device)
    if hardware is None:
        return device
    run = history.runs[snapshot.run]
    on_host = _logged(history)[_host(run.runner.machine, snapshot.facts, device)]
    oldest = run.time - 1000 * BANDWIDTH_LIFETIME
    shared = (logged.since(oldest) for other, logged in on_host.items() if hardware.matches(other))
    best = best_ceilings([device.ceilings or Ceilings(), *shared])
    return replace(device, ceilings=ceilings_for(best, device.dtypes or best.flops_per_second))
