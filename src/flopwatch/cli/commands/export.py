"""flopwatch export"""

import io
import signal
import sys

from flopwatch.cli.options import BenchOption, ConfigOption, ResultsOption
from flopwatch.core.console import notice
lazy from flopwatch.analysis.findings import read_project
lazy from flopwatch.analysis.selection import series_matching
lazy from flopwatch.project.config import project_for
lazy from flopwatch.report.events import amount_read
lazy from flopwatch.report.export import csv_parts


def command(
    results: ResultsOption = None, bench: BenchOption = None, config: ConfigOption = None
) -> None:
    """Print every stored value as CSV, with a column for each parameter."""

    history = read_project(project_for(config, results))
    series = series_matching(history, bench or ())
    notice(amount_read(history.reading))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `head` may stop reading
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.stdout.writelines(csv_parts(history, series))
