"""The data that the charts and Compare share: commits, runners, runs and environments."""

from functools import cache

import numpy as np

from flopwatch.analysis.differences import differences
from flopwatch.analysis.findings import Findings
from flopwatch.analysis.margins import Margins
from flopwatch.site.devices import device_panels
from flopwatch.site.links import run_key
from flopwatch.site.snapshots import snapshots
from flopwatch.site.store import Store
from flopwatch.store.facts import Facts

_DEVICE_COMMITS = 30
"""Devices offers this many of a runner's newest commits, and as many tagged ones."""


def timeline(findings: Findings, store: Store) -> dict[str, object]:
    history = findings.history
    commits, depths = history.timeline.commits, history.timeline.depths
    environments: dict[tuple[tuple[str, str, str], ...], int] = {}
    runs: dict[int, dict[str, object]] = {}
    skips = cache(store.put)  # most runs skip the same cases
    quick = np.array([run.purpose == "quick" for run in history.runs])
    for name, indices in history.runs_of.items():
        margins = Margins(history, name, findings.code_only[name])
        last_of = {int(history.positions[index]): index for index in indices}
        tagged = [index for position, index in last_of.items() if commits[position].tags]
        offered = {*list(last_of.values())[-_DEVICE_COMMITS:], *tagged[-_DEVICE_COMMITS:]}
        known: Facts = {}
        for snapshot in snapshots(history, indices):
            run = history.runs[snapshot.run]
            facts = tuple(
                (s, k, v) for s, found in snapshot.facts.items() for k, v in found.items()
            )
            panels = device_panels(history, snapshot) if snapshot.run in offered else None
            figures = margins.figures(snapshot.points)
            paired = () if findings.code_only[name].is_empty else ("chain", "level", "paired")
            values = {
                "keys": snapshot.points["case"].astype("<i4").tobytes(),
                "values": snapshot.points["value"].astype("<f8").tobytes(),
                **{column: figures[column].tobytes() for column in ("noise", *paired)},
                "quick": np.flatnonzero(quick[snapshot.points["run"]]).tolist(),
                "skipped": skips(tuple(snapshot.skipped.items())) if snapshot.skipped else None,
                "failed": list(snapshot.failed.items()),
            }
            runs[snapshot.run] = {
                "key": run_key(run),
                "runner": findings.numbers[name],
                "commit": int(history.positions[snapshot.run]),
                "time": run.time,
                "purpose": run.purpose,
                "environment": environments.setdefault(facts, len(environments)),
                "software": [name for name, device in snapshot.devices.items() if device.software],
                "changes": [str(found) for found in differences(known, run.facts)],
                "values": store.put(values),
                "devices": panels and store.put(panels),
            }
            known = {**known, **run.facts}
    cases = [
        (c.name, c.benchmark.name, c.version, c.benchmark.unit, findings.rules.better(c))
        for c in history.cases
    ]
    return {
        "commits": commits,
        "branches": [
            (name, sorted(found), [depths.get(name, {}).get(commit.hash) for commit in commits])
            for name, found in history.timeline.branches.items()
        ],
        "runs": [runs[index] for index in range(len(runs))],
        "environments": store.put(list(environments)),
        "cases": store.put(cases),
    }
