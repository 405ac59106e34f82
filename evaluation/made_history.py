"""Make up a history like the built-in suite's: asv's files, run logs and a repository."""

import itertools
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from flopwatch.core.case import case_name
from flopwatch.core.git import git
from flopwatch.core.records import Ceilings, DeviceInfo, MachineInfo
from flopwatch.store.entries import Run
from flopwatch.store.log import log_path

Floats = NDArray[np.float64]

ENVIRONMENT = "virtualenv-py3.11"
_START = 1_700_000_000
_HOURS_APART = 6
_OVERHEADS = {"numpy": 4e-7, "torch-cpu": 2e-6, "opencl": 3e-5, "vulkan": 1e-4}
_DEVICES = (*_OVERHEADS, "torch-cuda", "torch-mps", "cupy")
_AXES = [
    [repr(device) for device in _DEVICES],
    ["'float32'", "'float64'"],
    [str(10**power) for power in range(1, 8)],
]
_BENCHMARKS = [f"made.Family{i}.time_{verb}" for i in range(5) for verb in ("op", "op_readback")]
_GRID = list(itertools.product(*_AXES))
VALUES_PER_RUN = len(_BENCHMARKS) * len(_GRID) * len(_OVERHEADS) // len(_DEVICES)


def with_noise(levels: Floats, rng: np.random.Generator, noise: float, outliers: float) -> Floats:
    """Add normal noise, and make a share of the values 10 to 100% slower."""
    spikes = np.where(rng.random(levels.shape) < outliers, rng.uniform(1.1, 2, levels.shape), 1)
    noisy: Floats = levels * np.exp(rng.normal(0, noise, levels.shape)) * spikes
    return noisy


def make_repository(root: Path, dates: Sequence[int]) -> list[str]:
    """Make an asv project with an empty commit for each date, in seconds. Return the hashes."""
    root.mkdir(parents=True, exist_ok=True)
    git(root, "init", "--quiet", "--initial-branch=main")
    stream = "".join(
        f"commit refs/heads/main\ncommitter made <made@localhost> {date} +0000\n"
        f"data <<END\nChange number {i}\nEND\n\n"
        for i, date in enumerate(dates)
    )
    git(root, "fast-import", "--quiet", stdin=stream.encode())
    conf = {"version": 1, "project": "made", "repo": ".", "branches": ["main"]}
    (root / "asv.conf.json").write_text(json.dumps(conf))
    return git(root, "rev-list", "--reverse", "main").split()


@dataclass(frozen=True)
class _Made:
    benchmark: str
    name: str
    device: str
    size: int


def make_history(
    root: Path, machines: int, commits: int, factors: Callable[[int], Floats], seed: int = 0
) -> list[str]:
    """`factors` gives, for a commit's number, how much slower each case that runs is."""
    dates = [_START + 3600 * _HOURS_APART * i for i in range(commits)]
    hashes = make_repository(root, dates)
    results = root / "results"
    results.mkdir()
    listing = {
        name: {"name": name, "params": _AXES, "param_names": ["device", "dtype", "size"]}
        | {"type": "time", "unit": "seconds", "version": "1", "code": "def time_op(self): ..."}
        for name in _BENCHMARKS
    }
    (results / "benchmarks.json").write_text(json.dumps({**listing, "version": 2}))
    cases = [
        _Made(benchmark, case_name(benchmark, params), params[0].strip("'"), int(params[2]))
        for benchmark in _BENCHMARKS
        for params in _GRID
    ]
    runs = np.array([case.device in _OVERHEADS for case in cases])
    base = np.array(
        [
            _OVERHEADS[c.device] + c.size * 2e-12 / _OVERHEADS[c.device] ** 0.4
            for c in itertools.compress(cases, runs)
        ]
    )
    rng = np.random.default_rng(seed)
    for machine in (f"runner-{i + 1}" for i in range(machines)):
        (results / machine).mkdir()
        (results / machine / "machine.json").write_text(
            json.dumps({"machine": machine, "version": 1})
        )
        speed = rng.uniform(0.7, 1.5)
        for number, (commit, date) in enumerate(zip(hashes, dates, strict=True)):
            values = np.full(len(cases), math.nan)
            values[runs] = with_noise(base * speed * factors(number), rng, 0.02, 0.02)
            path = log_path(results, machine, ENVIRONMENT, commit)
            path.write_bytes(_log_line(machine, commit, 1000 * date, cases, values.tolist()))
            path.with_suffix(".json").write_text(_result_file(machine, commit, 1000 * date, values))
    return hashes


def _result_file(machine: str, commit: str, date: int, values: Floats) -> str:
    statistics = {"ci_99_a": 0.97, "ci_99_b": 1.03, "q_25": 0.99, "q_75": 1.01}
    rows = {}
    for name, row in zip(_BENCHMARKS, values.reshape(len(_BENCHMARKS), -1).tolist(), strict=True):
        bounds = [
            [float(f"{v * f:.5g}") if v == v else None for v in row] for f in statistics.values()
        ]
        counts = [[count if v == v else None for v in row] for count in (100, 5)]
        rows[name] = [row, _AXES, "1", date + 60_000, 1.0, *bounds, *counts]
    columns = ["result", "params", "version", "started_at", "duration"]
    return json.dumps(
        {
            "commit_hash": commit,
            "env_name": ENVIRONMENT,
            "date": date,
            "params": {"machine": machine, "python": "3.11"},
            "python": "3.11",
            "requirements": {},
            "result_columns": columns + [f"stats_{s}" for s in (*statistics, "number", "repeat")],
            "results": rows,
            "version": 2,
        }
    )


def _log_line(
    machine: str, commit: str, date: int, cases: list[_Made], values: list[float]
) -> bytes:
    ceilings = Ceilings(6e10, {"float32": 1e11, "float64": 5e10})
    run = Run(
        time=date + 120_000,
        machine=machine,
        environment=ENVIRONMENT,
        commit=commit,
        commit_date=date,
        system=MachineInfo("Linux", "x86_64", "3.11", "made-up CPU", 8, 2**34),
        devices=tuple(
            DeviceInfo(name, model="made-up CPU", cache=2**25, ceilings=ceilings)
            if name in _OVERHEADS
            else DeviceInfo(name, available=False, reason="there is no such GPU")
            for name in _DEVICES
        ),
        versions=dict.fromkeys(_BENCHMARKS, "1"),
    )
    # As plain objects, like the log's own lines, which leave out the fields that are empty.
    found = [
        {"name": case.name, "status": "ok", "value": value, "number": 100, "cpu_seconds": value}
        | {"samples": [value * f for f in (0.97, 0.99, 1, 1.01, 1.03)], "error": 1.2e-8}
        | {"tolerance": 2.4e-7, "work": {"flops": case.size, "bytes": 12 * case.size}}
        if value == value
        else {"name": case.name, "status": "skipped", "reason": "there is no such GPU"}
        for case, value in zip(cases, values, strict=True)
    ]
    return msgspec.json.encode({**msgspec.to_builtins(run), "cases": found}) + b"\n"
