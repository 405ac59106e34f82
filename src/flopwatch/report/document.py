"""A report is headings, paragraphs and tables of plain text, shown in a terminal or as Markdown.

Every string is escaped here, so a name from a user never turns into markup. Markdown is
made to be posted, so it also passes the filter for secrets.
"""

import io
import json
import math
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

lazy from rich import box, table
lazy from rich.console import Console
lazy from rich.text import Text

from flopwatch.core.console import printable
from flopwatch.core.redaction import Redactor, redactor


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    """`right` lists the columns of numbers, by position.

    As text, a `stacked` table has two columns, and its further cells go on a line below the second.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    right: Sequence[int] = ()
    stacked: bool = False


Block = Heading | Table | str

_USUAL_WIDTH = 120
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-](?=[\s#=-]|$)")
# GitHub links these even behind a backslash, and a mention would notify someone.
_AUTOLINK = re.compile(r"(@|#(?=\d)|:(?=//|\w+:)|www(?=\.))(?=\S)")


def capped(table: Table, limit: int, rest: str = "And {:,} more.") -> Iterator[Block]:
    """Yield the first rows of a table that has any, and say how many are left."""
    if table.rows:
        yield replace(table, rows=table.rows[:limit])
    if len(table.rows) > limit:
        yield rest.format(len(table.rows) - limit)


def redacted(blocks: Iterable[Block], redact: Redactor) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Table):
            rows = [list(map(redact, row)) for row in block.rows]
            yield replace(block, header=list(map(redact, block.header)), rows=rows)
        else:
            yield Heading(redact(block.text)) if isinstance(block, Heading) else redact(block)


def escape_markdown(text: str) -> str:
    return _AUTOLINK.sub("\\1\u2060", _MARKUP.sub(r"\\\g<0>", printable(text)))


def as_markdown(blocks: Iterable[Block]) -> str:
    def row(cells: Iterable[str]) -> str:
        return f"| {' | '.join(escape_markdown(cell) for cell in cells)} |"

    parts = []
    for block in redacted(blocks, redactor()):
        if isinstance(block, Heading):
            parts.append(f"### {escape_markdown(block.text)}")
        elif isinstance(block, Table):
            rule = "|".join("--:" if i in block.right else "---" for i in range(len(block.header)))
            parts.append("\n".join([row(block.header), f"|{rule}|", *map(row, block.rows)]))
        else:
            parts.append(escape_markdown(block))
    return "\n\n".join(parts) + "\n"


def as_text(blocks: Iterable[Block], *, terminal: bool = False, wrap: bool = False) -> str:
    """Lay out the report. A terminal gets bold type and wrapped lines, and `wrap` the latter."""

    width = shutil.get_terminal_size((_USUAL_WIDTH, 0)).columns if terminal or wrap else 10_000
    parts = []
    for block in blocks:
        buffer = io.StringIO()
        console = Console(file=buffer, width=width, force_terminal=terminal)
        if isinstance(block, Table) and block.stacked:
            grid = table.Table.grid(padding=(0, 2))
            grid.add_column(justify="right", no_wrap=True)
            grid.add_column(overflow="fold")
            for first, second, *rest in ([*map(printable, cells)] for cells in block.rows):
                grid.add_row(Text(first, style="bold"), Text(second))
                grid.add_row("", Text(" · ".join(filter(None, rest)), style="dim"))
            console.print(grid)
        elif isinstance(block, Table):
            grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for i, title in enumerate(block.header):
                grid.add_column(
                    Text(printable(title)),
                    justify="right" if i in block.right else "left",
                    overflow="fold",
                )
            for cells in block.rows:
                grid.add_row(*(Text(printable(cell)) for cell in cells))
            console.print(grid)
        elif isinstance(block, Heading):
            console.print(Text(printable(block.text), style="bold"))
        else:
            console.print(Text(printable(block)))
        parts.append("\n".join(line.rstrip() for line in buffer.getvalue().splitlines()))
    return "\n\n".join(parts) + "\n"


def _finite(data: object) -> object:
    """Put null for NaN and infinity, which strict JSON cannot spell."""
    if isinstance(data, dict):
        return {key: _finite(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_finite(item) for item in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data


def show(form: Format, blocks: Iterable[Block], data: object, *, wrap: bool = False) -> None:
    """Print a report on standard output: `data` as strict JSON, or else `blocks`."""
    if form is Format.JSON:
        text = json.dumps(_finite(data), indent=2, allow_nan=False) + "\n"
    elif form is Format.MARKDOWN:
        text = as_markdown(blocks)
    else:
        text = as_text(blocks, terminal=sys.stdout.isatty(), wrap=wrap)
    sys.stdout.write(text)
