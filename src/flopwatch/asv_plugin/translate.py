"""Turn our results into asv's, and asv's into ours."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from asv import runner, util

from flopwatch.asv_plugin.keeping import cells
from flopwatch.core.case import Case
from flopwatch.core.records import CaseResult
from flopwatch.core.redaction import redact
from flopwatch.measure.rounds import Rounds
from flopwatch.project.discovery import Description


def to_asv(
    cases: Sequence[Case], rounds: Rounds, earlier: Sequence[Any], profile: bytes | None
) -> Any:
    """Return a benchmark's row. `earlier` has the stored samples that each case adds to."""
    values: list[float | None] = []
    samples, numbers, notes = [], [], []
    errcode = 0
    for case, stored in zip(cases, earlier, strict=True):
        result = rounds.result(case) or CaseResult(case.name, "skipped")
        sampled = result.status == "ok" and case.timed
        values.append(math.nan if result.status == "skipped" else result.value)
        samples.append([*(stored or ()), *result.samples] if sampled else None)
        numbers.append(result.number if sampled else None)
        text = rounds.output.get(case, "").strip()
        if result.status == "failed":
            reason = result.reason or ""
            errcode = util.TIMEOUT_RETCODE if reason.startswith("timed out") else errcode or 1
            text = text if text.endswith(reason) else f"{text}\n{reason}".strip()
        if text:
            notes.append(f"For parameters: {', '.join(case.params)}\n{text}")
    return runner.BenchmarkResult(values, samples, numbers, errcode, "\n\n".join(notes), profile)


def from_asv(
    results: Any, description: Description, selected: Mapping[int, Case]
) -> Iterator[CaseResult]:
    """Describe the cases of a plain benchmark that asv has just run."""
    output = results.stderr.get(description["name"]) or ""
    _, *parts = re.split(r"^For parameters: (.*)$", output, flags=re.MULTILINE)
    by_params = dict(zip(parts[::2], parts[1::2], strict=True))
    row = cells(results, description)
    for index, case in selected.items():
        value, samples, stats = row[index]
        lines = by_params.get(", ".join(case.params), "" if parts else output).strip().splitlines()
        reason = redact(lines[-1].removeprefix("asv: "))[:500] if lines else None
        if util.is_nan(value):
            yield CaseResult(case.name, "skipped", reason)
        elif value is None:
            yield CaseResult(case.name, "failed", reason or "it gave no value")
        elif not isinstance(value, int | float) or math.isinf(value):
            yield CaseResult(case.name, "failed", f"{value!r:.40} is not a finite number")
        else:
            number = (stats or {}).get("number")
            yield CaseResult(
                case.name, "ok", value=float(value), samples=tuple(samples or ()), number=number
            )
