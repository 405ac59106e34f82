"""A history as CSV, with a row for each value and a column for each parameter."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from flopwatch.core.units import timestamp
from flopwatch.store.history import History, Series

_OF_CASE = "case", "benchmark", "version", "unit", "machine", "environment"
_OF_RUN = "commit", "commit_date", "run_date", "purpose"
_OF_VALUE = "value", "q25", "q75"
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def csv_parts(history: History, series: Sequence[Series]) -> Iterator[str]:
    """Yield the header, and then the rows of each series in one piece."""
    names = list(dict.fromkeys(name for each in series for name in each.case.labels))
    taken = {*_OF_CASE, *_OF_RUN, *_OF_VALUE}
    columns = [f"param_{name}" if name in taken else name for name in names]
    yield _cells([*_OF_CASE, *columns, *_OF_RUN, *_OF_VALUE]) + "\n"
    runs = [
        _cells([run.commit, timestamp(run.commit_date), timestamp(run.time), run.purpose])
        for run in history.runs
    ]
    for each in series:
        case, runner = each.case, each.runner
        about = case.name, case.benchmark.name, case.version, case.benchmark.unit
        labels = (case.labels.get(name, "") for name in names)
        start = _cells([*about, runner.machine, runner.environment, *labels])
        yield "".join(
            # asv keeps five digits of a quartile.
            f"{start},{runs[run]},{value!r},{low:.5g},{high:.5g}\n"
            if low == low and high == high
            else f"{start},{runs[run]},{value!r},,\n"
            for run, value, low, high in each.points[["run", "value", "low", "high"]].tolist()
        )


def _cells(texts: Iterable[str]) -> str:
    """A spreadsheet would run text that starts like a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(
        f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
        for text in texts
    )
    return line.getvalue().removesuffix("\r\n")
