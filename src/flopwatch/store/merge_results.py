"""Merge copies of one asv result file, case by case."""

import functools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from flopwatch.store.merge import Unmergeable
from flopwatch.store.merge_rows import Params, Quality, Row, merge_rows, parse_row, write_row
from flopwatch.store.order import Tombstone
from flopwatch.store.result_file import VERSION, as_result
from flopwatch.store.stored_json import Damaged, as_time, parse_object

# asv has one start time a row. A merged row mixes runs, and the next merge must know each one's.
_TIMES = "started_at_by_case"


@dataclass(frozen=True)
class Results:
    """`odd` holds the rows that cannot be taken apart. They stay unless a good row has the name."""

    header: Mapping[str, Any]
    columns: tuple[str, ...]
    rows: Mapping[str, Row]
    odd: Mapping[str, Any]

    def values(self) -> Iterator[tuple[str, Params, float]]:
        for name, row in self.rows.items():
            for case, cell in row.cells.items():
                if cell.quality > Quality.NO_NUMBER:
                    yield name, case, cell.columns["result"]


@dataclass(frozen=True)
class StoredResults:
    """A result file that has been checked. Taking it apart is put off, as most need no merge."""

    data: bytes
    content: Mapping[str, Any]

    @classmethod
    def parse(cls, data: bytes) -> StoredResults:
        content = parse_object(data)
        if isinstance(version := content.get("version"), int) and version > VERSION:
            raise Unmergeable("one copy is in a newer format of asv's")
        as_result(content)
        return cls(data, content)

    @property
    def subject(self) -> tuple[str, str]:
        """The environment and the commit."""
        return self.content["env_name"], self.content["commit_hash"]

    @functools.cached_property
    def whole(self) -> Results:
        header = dict(self.content)
        columns, times = tuple(header.pop("result_columns")), header.pop(_TIMES, None)
        rows, odd = {}, {}
        for name, row in header.pop("results").items():
            try:
                rows[name] = parse_row(columns, row, isinstance(times, dict) and times.get(name))
            except Damaged:
                odd[name] = row
        return Results(header, columns, {k: row for k, row in rows.items() if row.cells}, odd)

    def left_by(self, tombstones: Iterable[Tombstone]) -> Results | None:
        """Return what `asv rm` has not removed, or None if it removed the whole file."""
        rows, odd, buried = dict(self.whole.rows), dict(self.whole.odd), False
        for tombstone in tombstones:
            removal = tombstone.removal
            if (removal.environment, removal.commit) == self.subject:
                buried |= removal.benchmarks is None
                for name in [*rows, *odd] if removal.benchmarks is None else removal.benchmarks:
                    odd.pop(name, None)
                    if name in rows:
                        rows[name] = rows[name].without(tombstone.hides)
        rows = {name: row for name, row in rows.items() if row.cells}
        return None if buried and not rows else replace(self.whole, rows=rows, odd=odd)


def merge_results(copies: Sequence[StoredResults], tombstones: Sequence[Tombstone]) -> bytes | None:
    """Return the merged file, or None if nothing is left. A copy that says it all is returned."""
    if len({copy.subject for copy in copies}) > 1:
        raise Unmergeable("the copies are of different commits or environments")
    if len(copies) == 1 and not tombstones:
        return copies[0].data
    left = list(filter(None, (copy.left_by(tombstones) for copy in copies)))
    if not left:
        return None
    merged = _written(functools.reduce(_merge, left))
    return min((copy.data for copy in copies if _written(copy.whole) == merged), default=merged)


def _merge(a: Results, b: Results) -> Results:
    rows = dict(a.rows)
    for name, row in b.rows.items():
        rows[name] = merge_rows(rows[name], row) if name in rows else row
    older, newer = sorted((a, b), key=_age)
    odd = {name: row for name, row in {**older.odd, **newer.odd}.items() if name not in rows}
    return Results(newer.header, tuple(dict.fromkeys(newer.columns + older.columns)), rows, odd)


def _age(results: Results) -> tuple[int, str]:
    times = (as_time(row.shared.get("started_at")) for row in results.rows.values())
    rest = results.header, results.columns, results.odd
    return max(times, default=0), json.dumps(rest, sort_keys=True)


def _written(results: Results) -> bytes:
    return json.dumps(written(results), sort_keys=True).encode()


def written(results: Results) -> dict[str, Any]:
    rows, times = dict(results.odd), {}
    for name, row in results.rows.items():
        rows[name], mixed = write_row(results.columns, row)
        if mixed:
            times[name] = mixed
    content = {**results.header, "result_columns": results.columns, "results": rows}
    return {**content, _TIMES: times} if times else content
