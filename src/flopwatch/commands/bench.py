"""Time a suite now, on the checkout and the libraries of this Python, with no history."""

import ast
import contextlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from flopwatch.core.bundled import bundled
from flopwatch.core.case import ERROR_UNIT, Case, select
from flopwatch.core.console import notice
from flopwatch.core.errors import UserError
from flopwatch.core.machine import describe_machine
from flopwatch.core.records import DeviceInfo
from flopwatch.core.settings import Project, Settings
from flopwatch.devices import DEVICES
from flopwatch.measure.calibration import with_ceilings
from flopwatch.measure.connection import probe
from flopwatch.measure.lock import machine_lock
from flopwatch.measure.loop import Loop
from flopwatch.measure.speedups import against_baselines, with_speedups
from flopwatch.project.config import find_config, load_project
from flopwatch.project.discovery import this_python, worker_launch
from flopwatch.project.suite import local_suite
from flopwatch.report.grid import PLAIN, Cell, Outcome
from flopwatch.worker.plan import Plan

Size = int | tuple[int, ...]

_NUMBER = re.compile(r"[1-9]\d*(_\d+)*(\.\d+)?(e\+?\d{1,3})?", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Selection:
    """Which cases to run. An empty field leaves that axis as the suite declares it."""

    filters: Sequence[str] = ()
    devices: Sequence[str] = ()
    dtypes: Sequence[str] = ()
    sizes: Sequence[Size] = ()


def parse_size(text: str) -> Size:
    """Read `1000`, `1e6`, or a shape such as `3,40,221,193` or `3x40x221x193`."""
    parts = [part.strip() for part in re.split("[,x]", text.strip("() "))]
    numbers = [Decimal(part) for part in parts if _NUMBER.fullmatch(part)]
    if len(numbers) < len(parts) or any(n != n.to_integral_value() for n in numbers):
        raise UserError(
            f"--size {text}: give a whole number from 1, such as 10000 or 1e6,"
            " or a shape, such as 3,40,221,193"
        )
    sides = tuple(map(int, numbers))
    if math.prod(sides) >= 2**63:
        raise UserError(f"--size {text}: no array can have that many elements")
    return sides if len(sides) > 1 else sides[0]


def _along(cases: list[Case], axis: int, option: str, wanted: Sequence[str]) -> list[Case]:
    if not wanted:
        return cases
    known = dict.fromkeys(ast.literal_eval(case.params[axis]) for case in cases)
    for value in wanted:
        if value not in known:
            raise UserError(f"{option} {value}: the suite has only {', '.join(known)}")
    return [c for c in cases if ast.literal_eval(c.params[axis]) in wanted]


def _resized(cases: list[Case], sizes: Sequence[Size]) -> list[Case]:
    """Give each benchmark the sizes in place of its own. A shape suits only one that has shapes."""
    resized = (
        replace(case, params=(*case.params[:2], repr(size), *case.params[3:]))
        for case in cases
        for size in sizes
        if case.params[2].startswith("(") or (case.params[2].isdigit() and isinstance(size, int))
    )
    return list(dict.fromkeys(resized))


def choose(suite: list[Case], selection: Selection) -> list[Case]:
    """Return the cases to run, or raise UserError with the option that leaves none."""
    # An option that names a device, a dtype or a size leaves out the benchmarks that have none.
    if selection.devices or selection.dtypes or selection.sizes:
        suite = [case for case in suite if case.device]
    on_device = set(_along(suite, 0, "--device", selection.devices))
    cases = [case for case in _along(suite, 1, "--dtype", selection.dtypes) if case in on_device]
    if selection.sizes:
        cases = _resized(cases, selection.sizes)
    try:
        cases = select(cases, selection.filters)
    except UserError:
        raise _no_case(select(suite, selection.filters), selection) from None
    for size in selection.sizes:
        if all(case.params[2] != repr(size) for case in cases):
            raise UserError(f"--size {size}: none of the chosen benchmarks takes a shape")
    # A timed case has its own error, so `track_error` would only repeat it.
    timed = {case.owner for case in cases if case.timed}
    repeats = {c for c in cases if c.device and c.unit == ERROR_UNIT}
    return [c for c in cases if c not in repeats or c.owner not in timed]


def _no_case(matching: list[Case], selection: Selection) -> UserError:
    devices, dtypes, sizes = (
        ", ".join(dict.fromkeys(case.params[axis].strip("'") for case in matching))
        for axis in range(3)
    )
    subject = f"-b {' -b '.join(selection.filters)}" if selection.filters else "the suite"
    return UserError(
        f"no case suits all the options: {subject} has devices {devices}; dtypes {dtypes};"
        f" and sizes such as {sizes}"
    )


def _sources(project: Project) -> list[Path]:
    """A checkout cannot stand for a project that must be built."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        installed = metadata.files(project.name) or ()
        if any(file.name.endswith(tuple(EXTENSION_SUFFIXES)) for file in installed):
            notice(f"{project.name} has compiled modules, so this times its installed copy.")
            return []
    roots = dict.fromkeys([project.repo or project.config.parent, project.config.parent])
    return [path for root in roots for path in (root / "src", root) if path.is_dir()]


def bench(selection: Selection, config: Path | None, *, cold: bool, rounds: int) -> Outcome:
    """Measure the project's suite, or the built-in one where there is no project."""
    config = find_config(config)
    project = load_project(config) if config else None
    folder = project.benchmark_dir if project else bundled("benchmarks")
    plan = Plan({"rounds": rounds}, cold=cold, large=bool(selection.sizes))
    with local_suite(folder, _sources(project) if project else ()) as suite, machine_lock():
        cases = choose(suite.cases, selection)
        side = suite.side(cases, plan)
        extra_time = (project.settings if project else Settings()).extra_seconds[1]
        loop = Loop(side, cases, against_baselines(side, cases, extra_time))
        loop.run("bench")
        results = with_speedups(loop, loop.results())
        devices = {d.name: d for d in with_ceilings(side, loop.devices.values(), results)}
    cells = tuple(Cell(c, results[c], devices[c.device] if c.device else PLAIN) for c in cases)
    return Outcome(describe_machine(), tuple(devices.values()), cells, cold)


def find_devices() -> list[DeviceInfo]:
    return probe(worker_launch(this_python(), bundled("benchmarks")), DEVICES)
