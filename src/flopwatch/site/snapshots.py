"""All that a runner knew of a commit after each of its runs. Devices and Compare show these."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from flopwatch.core.records import DeviceInfo
from flopwatch.store.facts import Facts
from flopwatch.store.history import History, Points


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`run` indexes History.runs. Of two versions of a case, the newer is later in `points`."""

    run: int
    points: Points
    skipped: Mapping[str, str]
    failed: Mapping[str, str]
    facts: Facts
    devices: Mapping[str, DeviceInfo]


def snapshots(history: History, indices: list[int]) -> Iterator[Snapshot]:
    """Go through one runner's runs. A rerun covers what it tried, and leaves the rest standing."""
    last: Snapshot | None = None
    for index in indices:
        run = history.runs[index]
        devices = {device.name: device for device in run.devices}
        if last is None or history.runs[last.run].commit != run.commit:
            last = Snapshot(index, run.points, run.skipped, run.failed, run.facts, devices)
        else:
            under, over = (
                (run.points, last.points) if run.purpose == "quick" else (last.points, run.points)
            )
            worked = {history.cases[case].name for case in run.points["case"].tolist()}
            points = np.concatenate([under[~np.isin(under["case"], over["case"])], over])
            if run.failed:
                names = (history.cases[case].name for case in points["case"].tolist())
                points = points.compress([name not in run.failed for name in names])
            last = Snapshot(
                index,
                points,
                {k: v for k, v in {**last.skipped, **run.skipped}.items() if k not in worked},
                {k: v for k, v in {**last.failed, **run.failed}.items() if k not in worked},
                {**last.facts, **run.facts},
                {**last.devices, **{k: _over(last.devices.get(k), v) for k, v in devices.items()}},
            )
        yield last


def _over(old: DeviceInfo | None, new: DeviceInfo) -> DeviceInfo:
    """A run of a few cases measures the ceilings of only their dtypes."""
    if old is None or old.ceilings is None:
        return new
    ceilings = new.ceilings or old.ceilings
    rates = old.ceilings.flops_per_second | ceilings.flops_per_second
    return replace(new, ceilings=replace(ceilings, flops_per_second=rates))
