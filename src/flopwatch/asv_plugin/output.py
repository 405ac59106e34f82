"""Print a run as asv does."""

import math
from typing import Any

from asv import runner, util
from asv.console import log
from asv.results import Results

from flopwatch.commands.runner import Measured
from flopwatch.project.discovery import cases_of


def as_results(measured: Measured) -> Any:
    results = Results.unnamed()
    found = {case.name: case for case in measured.run.cases}
    by_name = {case.name: evidence for case, evidence in measured.evidence.items()}
    for description in measured.benchmarks.values():
        values, samples, numbers, notes = [], [], [], []
        status = 0
        for case in cases_of(description):
            result = found.get(case.name)
            values.append(result.value if result and result.status != "skipped" else math.nan)
            samples.append(list(result.samples) if result and result.number else None)
            numbers.append(result and result.number)
            if result is None:
                continue
            evidence = by_name[case.name]
            text = evidence.output.strip()
            if result.status == "failed":
                status = util.TIMEOUT_RETCODE if evidence.timed_out else status or 1
                reason = result.reason or ""
                text = text if text.endswith(reason) else f"{text}\n{reason}".strip()
            if text:
                notes.append(
                    f"For parameters: {', '.join(case.params)}\n" * bool(case.params) + text
                )
        row = runner.BenchmarkResult(values, samples, numbers, status, "\n\n".join(notes), None)
        results.add_result(description, row)
    return results


def show(measured: Measured, *, show_stderr: bool) -> None:
    results = as_results(measured)
    with log.indent():
        for name in sorted(measured.benchmarks):
            log.info(name, reserve_space=True)
            runner.log_benchmark_result(results, measured.benchmarks[name], show_stderr)
