"""The data that the charts and Compare share: commits, runners, runs and environments."""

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
    commits = history.timeline.commits
    environments: dict[tuple[tuple[str, str, str], ...], int] = {}
    runs: dict[int, dict[str, object]] = {}
    for runner, indices in enumerate(history.runs_of.values()):
        name = history.runs[indices[0]].runner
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
                "failed": list(snapshot.failed.items()),
            }
            runs[snapshot.run] = {
                "key": run_key(run),
                "runner": runner,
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
        (c.name, c.benchmark.name, c.version, c.benchmark.unit, findings.rules.higher_is_better(c))
        for c in history.cases
    ]
    return {
        "commits": commits,
        "branches": [(name, sorted(found)) for name, found in history.timeline.branches.items()],
        "runners": list(history.runs_of),
        "runs": [runs[index] for index in range(len(runs))],
        "environments": store.put(list(environments)),
        "cases": store.put(cases),
    }
