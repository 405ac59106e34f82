"""The data of the list of benchmarks, and of each one's history."""

from collections import Counter

from flopwatch.analysis.findings import Findings
from flopwatch.core.redaction import redact
from flopwatch.site.rates import rate_of
from flopwatch.site.sparkline import sparkline
from flopwatch.site.store import Store, columns
from flopwatch.store.history import Series, StoredCase


def benchmark_list(findings: Findings, store: Store) -> list[dict[str, object]]:
    history = findings.history
    # The order in which the reader met the cases is the order of the parameters.
    families: dict[str, dict[str, list[Series]]] = {}
    for case in history.cases:
        families.setdefault(case.benchmark.name, {}).setdefault(case.name, [])
    for series in history.series:
        families[series.case.benchmark.name][series.case.name].append(series)
    open_events = Counter(
        name
        for event in findings.events
        if event.is_open
        for name in {s.series.case.benchmark.name for s in event.shifts if not s.recovered}
    )
    runners = {runner: index for index, runner in enumerate(history.runs_of)}

    regressed = {s.series for event in findings.events if event.is_open for s in event.shifts}

    def interest(series: Series) -> tuple[bool, bool, int, float]:
        """The list draws a case that regressed, or else the slowest with a long history."""
        points = series.points
        return series in findings.live, series in regressed, len(points) // 8, points["value"][-1]

    def line(series: Series) -> dict[str, object]:
        shifts, gains = findings.shifts.get(series, []), history.speedups(series.points)
        return {
            "runner": runners[series.runner],
            "version": series.case.version,
            "live": series in findings.live,
            "rate": rate_of(series.case),
            "steps": [(*s.span, s.old, s.new, s.size > 0) for s in shifts],
            **columns(series.points),
            **({"speedups": columns(gains)} if len(gains) else {}),
        }

    listed = []
    for name, family in sorted(families.items()):
        cases = [found for found in family.values() if found]
        if not cases:
            continue
        every = [series for found in cases for series in found]
        benchmark = every[0].case.benchmark
        shown = max(every, key=interest)
        details = [_case(found[0].case, list(map(line, found)), store) for found in cases]
        listed.append(
            {
                "name": name,
                "unit": benchmark.unit,
                "retired": shown not in findings.live,
                "cases": len(cases),
                "labels": list(dict.fromkeys(v for f in cases for v in f[0].case.labels.values())),
                "devices": list(dict.fromkeys(filter(None, (f[0].case.device for f in cases)))),
                "machines": sorted({series.runner.machine for series in every}),
                "events": open_events[name],
                "spark": sparkline(shown.points),
                "details": store.put({"source": redact(benchmark.source), "cases": details}),
            }
        )
    return listed


def _case(case: StoredCase, lines: list[dict[str, object]], store: Store) -> dict[str, object]:
    rival = {"rival": True} if any("speedups" in line for line in lines) else {}
    return {
        "name": case.name,
        "labels": list(case.labels.items()),
        "lines": store.put(lines),
        **rival,
    }
