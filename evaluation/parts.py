"""Run the parts of an evaluation, and print what each has measured."""

import argparse
from collections.abc import Callable, Iterable

from flopwatch.core.console import notice
from flopwatch.report.document import Format, Table, show

Row = tuple[str, str]


def show_rows(rows: Iterable[Row]) -> None:
    """Print each row as it comes, since the next may take minutes, and then the table."""
    table = []
    for row in rows:
        notice(": ".join(row))
        table.append(row)
    show(Format.TEXT, [Table(("measure", "measured"), table)], None)


def run_parts(description: str | None, *parts: Callable[[], Iterable[Row]]) -> None:
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", action="append", choices=named)
    show_rows(row for name in parser.parse_args().only or named for row in named[name]())
