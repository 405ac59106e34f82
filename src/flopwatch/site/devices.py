"""The data of the Devices view: size curves at one commit, for cases with a device and a size."""

import math
import re
from collections.abc import Iterator, Mapping

from flopwatch.core.case import case_name
from flopwatch.core.records import DeviceInfo
from flopwatch.core.units import metric
from flopwatch.report.crossover import crossover
from flopwatch.report.grid import BASELINE, READ_BACK
from flopwatch.site.ceilings import with_best_ceilings
from flopwatch.site.rates import rate_of
from flopwatch.site.snapshots import Snapshot
from flopwatch.site.speedups import speedup_panels
from flopwatch.stats.roofline import share_of_ceiling
from flopwatch.store.history import History, StoredCase

_SIZE = re.compile(r"[1-9]\d{0,14}|[(\[]([1-9]\d{0,14}(, ?)?){1,8}[)\]]")

Curve = dict[int, tuple[StoredCase, float]]


def device_panels(history: History, snapshot: Snapshot) -> dict[str, object] | None:
    """Return None if the run has nothing to do with devices."""
    panels: dict[tuple[str, str, bool], dict[str, Curve]] = {}
    for number, seconds in snapshot.points[["case", "value"]].tolist():
        case = history.cases[number]
        size = case.labels.get("size", "")
        if (
            case.device
            and case.benchmark.unit == "seconds"
            and seconds > 0
            and _SIZE.fullmatch(size)
        ):
            others = [v for k, v in case.labels.items() if k not in ("device", "dtype", "size")]
            title = " ".join([case.benchmark.name.removesuffix(READ_BACK), *others])
            key = (title, case.labels.get("dtype", ""), case.benchmark.name.endswith(READ_BACK))
            entries = math.prod(map(int, re.findall(r"\d+", size)))
            panels.setdefault(key, {}).setdefault(case.device, {})[entries] = (case, seconds)
    if not panels and not snapshot.devices:
        return None
    devices = {
        name: with_best_ceilings(history, snapshot, device)
        for name, device in snapshot.devices.items()
    }
    return {
        "devices": [_device(device) for device in devices.values()],
        "panels": [
            {
                "title": title,
                "dtype": dtype,
                "readback": readback,
                **_panel(curves, devices),
                "gaps": list(_gaps(curves, snapshot)),
            }
            for (title, dtype, readback), curves in sorted(panels.items())
        ],
        "speedups": speedup_panels(history, snapshot),
        "missing": [
            *_by_reason("failed", snapshot.failed),
            *_by_reason("skipped", snapshot.skipped),
        ],
    }


def _device(device: DeviceInfo) -> dict[str, object]:
    ceilings = []
    if device.ceilings:
        rates = device.ceilings.flops_per_second
        ceilings = [(dtype, metric(rate, "FLOP/s")) for dtype, rate in rates.items()]
        if device.ceilings.bytes_per_second:
            ceilings.insert(0, ("memory", metric(device.ceilings.bytes_per_second, "B/s")))
    return {
        "name": device.name,
        "available": device.available,
        "software": device.software,
        "about": device.reason or device.model or "",
        "ceilings": ceilings,
    }


def _panel(curves: Mapping[str, Curve], devices: Mapping[str, DeviceInfo]) -> dict[str, object]:
    times = {name: {size: t for size, (_, t) in curve.items()} for name, curve in curves.items()}
    drawn = []
    for name, curve in curves.items():
        rival = {} if name == BASELINE else times.get(BASELINE, {})
        points = [_point(size, *curve[size], devices.get(name)) for size in sorted(curve)]
        drawn.append(
            {"device": name, "wins": str(crossover(times[name], rival) or ""), "points": points}
        )
    case = next(case for curve in curves.values() for case, _ in curve.values())
    return {
        "benchmark": case.benchmark.name,
        "rateUnit": (rate_of(case) or (1, ""))[1],
        "curves": drawn,
    }


def _gaps(curves: Mapping[str, Curve], snapshot: Snapshot) -> Iterator[tuple[str, float, str]]:
    """Say for each device and size without a point why that is."""
    models = {size: case for curve in curves.values() for size, (case, _) in curve.items()}
    for device in dict.fromkeys([*curves, *snapshot.devices]):
        for size in models.keys() - curves.get(device, ()):
            model = models[size]
            pairs = zip(model.labels, model.params, strict=True)
            params = [repr(device) if axis == "device" else text for axis, text in pairs]
            name = case_name(model.benchmark.name, params)
            for status, reasons in (("failed", snapshot.failed), ("skipped", snapshot.skipped)):
                if name in reasons:
                    yield (
                        device,
                        float(size),
                        f"{status}: {reasons[name][:200] or 'no reason given'}",
                    )
                    break
            else:
                if device in curves:
                    yield device, float(size), "not run"


def _point(
    size: int, case: StoredCase, seconds: float, device: DeviceInfo | None
) -> dict[str, object]:
    share = device and share_of_ceiling(seconds, case.work, case.labels.get("dtype"), device)
    return {
        "size": float(size),
        "label": case.labels["size"],
        "seconds": seconds,
        "rate": (rate_of(case) or (1, ""))[0] / seconds,
        "share": share and share.fraction,
        "bound": share and share.bound,
        "cached": bool(share and share.fits_in_cache),
        "above": bool(share and share.above),
    }


def _by_reason(status: str, reasons: Mapping[str, str]) -> list[tuple[str, str, str, list[str]]]:
    """Group cases by status, first parameter (the device) and reason."""
    groups: dict[tuple[str, str], list[str]] = {}
    for name, reason in reasons.items():
        device = re.search(r"\('([^']*)'", name)
        groups.setdefault((device[1] if device else "", reason), []).append(name)
    return [(status, device, reason, names) for (device, reason), names in sorted(groups.items())]
