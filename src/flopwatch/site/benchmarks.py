"""The data of the list of benchmarks, and of each one's history."""

from collections.abc import Iterator

import numpy as np

from flopwatch.analysis.findings import Findings
from flopwatch.core.redaction import redact
from flopwatch.site.rates import rate_of
from flopwatch.site.sparkline import sparkline
from flopwatch.site.store import Store, columns
from flopwatch.store.history import History, Series

_ANCHORS = 3  # values that place the start of a code-only line
_REASON = 400


def benchmark_list(findings: Findings, store: Store) -> list[dict[str, object]]:
    history, is_live = findings.history, findings.endings.is_live
    # The order in which the reader met the cases is the order of the parameters.
    families: dict[str, dict[str, list[Series]]] = {}
    for case in history.cases:
        families.setdefault(case.benchmark.name, {}).setdefault(case.name, [])
    for series in history.series:
        families[series.case.benchmark.name][series.case.name].append(series)
    regressed: dict[Series, list[int]] = {}
    for number, event in enumerate(findings.events):
        for shift in filter(event.is_standing, event.shifts if event.is_open else ()):
            regressed.setdefault(shift.series, []).append(number)
    failures = _failures(history)

    def interest(series: Series) -> tuple[bool, bool, int, float]:
        """The list draws a case that regressed, or else the slowest with a long history."""
        points = series.points
        return is_live(series), series in regressed, len(points) // 8, points["value"][-1]

    def case_row(found: list[Series]) -> dict[str, object]:
        case, lines = found[0].case, [_line(findings, series) for series in found]
        failed = list(failures.get(case.name, {}).items())
        return {
            "name": case.name,
            "labels": list(case.labels.items()),
            "better": findings.rules.better(case),
            "stored": store.put({"lines": lines, "failed": failed}),
            "rival": any("speedups" in line for line in lines),
        }

    listed = []
    for name, family in sorted(families.items()):
        cases = [found for found in family.values() if found]
        if not cases:
            continue
        every = [series for found in cases for series in found]
        benchmark = every[0].case.benchmark
        shown = max(every, key=interest)
        failing = (
            run for name in family for runs in failures.get(name, {}).values() for run in runs
        )
        runners = {*(s.runner for s in every), *(history.runs[run].runner for run in failing)}
        details = {"source": redact(benchmark.source), "cases": list(map(case_row, cases))}
        listed.append(
            {
                "name": name,
                "unit": benchmark.unit,
                "retired": not is_live(shown),
                "cases": len(cases),
                "labels": list(dict.fromkeys(v for f in cases for v in f[0].case.labels.values())),
                "devices": list(dict.fromkeys(filter(None, (f[0].case.device for f in cases)))),
                "runners": sorted(findings.numbers[runner] for runner in runners),
                "regressed": [
                    (s.case.name, s.case.device, findings.numbers[s.runner], regressed[s])
                    for s in every
                    if s in regressed
                ],
                "spark": sparkline(shown.points),
                "details": store.put(details),
            }
        )
    return listed


def _failures(history: History) -> dict[str, dict[str, list[int]]]:
    """Return the runs in which each case has failed, by the reason."""
    found: dict[str, dict[str, list[int]]] = {}
    for index, run in enumerate(history.runs):
        for name, reason in run.failed.items():
            found.setdefault(name, {}).setdefault(reason[:_REASON], []).append(index)
    return found


def _line(findings: Findings, series: Series) -> dict[str, object]:
    steps = findings.shifts.get(series, [])
    gains = findings.history.speedups(series.points)
    return {
        "runner": findings.numbers[series.runner],
        "version": series.case.version,
        "live": findings.endings.is_live(series),
        "rate": rate_of(series.case),
        "steps": [(*shift.span, shift.old, shift.new, shift.drift) for shift in steps],
        **columns(series.points),
        **dict(_code_only(findings, series)),
        **({"speedups": columns(gains)} if len(gains) else {}),
    }


def _code_only(findings: Findings, series: Series) -> Iterator[tuple[str, object]]:
    """Start each stretch that pairs link at the level of its first values. The rest is NaN.

    An `unlinked` run has no pair that leads to the run before it.
    """
    line, values = findings.code_only[series.runner], series.points["value"]
    if line.is_empty:
        return
    states = line.at_runs(series.points)[1]
    factors, code = np.exp(np.clip(states["level"], -300, 300)), np.full(len(values), np.nan)
    chains, counts = np.unique(states["chain"], return_counts=True)
    for chain in chains[counts > 1]:
        linked = states["chain"] == chain
        starts = np.sort((values[linked] / factors[linked])[:_ANCHORS])
        code[linked] = factors[linked] * starts[(len(starts) - 1) // 2]
    if (counts > 1).any():
        yield "code", code.astype("<f8").tobytes()
        yield "unlinked", series.points["run"][1:][np.diff(states["chain"]) != 0].tolist()
