"""The shape of one of asv's result files: one commit, on one machine, in one environment."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from flopwatch.store.stored_json import Damaged, read_object

VERSION = 2
_MAX_CASES = 100_000  # in one benchmark: a failed row is a bare null, so it could name billions

Axes = tuple[tuple[str, ...], ...]


class ResultFile(msgspec.Struct, frozen=True):
    """`results` maps a benchmark to a list in the order of `result_columns`.

    Those rows are not checked here: one bad value does not spoil the others in its file.
    """

    commit_hash: Annotated[str, msgspec.Meta(min_length=1)]
    env_name: str
    date: float | None
    params: dict[str, Any]
    python: str | None
    requirements: dict[str, Any]
    result_columns: list[str]
    results: dict[str, Any]
    env_vars: dict[str, Any] = {}


def as_result(content: dict[str, Any]) -> ResultFile:
    """Check a parsed file, and raise Damaged if it is no result file."""
    version = content.get("version")
    if version == 1 and "commit_hash" in content:
        raise Damaged("in the format of asv before 0.5; `asv update` converts it")
    if version != VERSION:
        raise Damaged(f"not an asv result file of version {VERSION}")
    try:
        return msgspec.convert(content, ResultFile)
    except ValueError as error:
        raise Damaged(f"not an asv result file ({error})") from None


def read_result(path: Path) -> ResultFile:
    return as_result(read_object(path))


def split_row(columns: Sequence[str], row: object) -> tuple[Axes, dict[str, Any]]:
    """Return each parameter's values, and the other columns that the row gives."""
    if not isinstance(row, list):
        raise Damaged("its row is not a list")
    given = {name: cell for name, cell in zip(columns, row, strict=False) if cell is not None}
    params = given.pop("params", None) or []
    if not isinstance(params, list) or not all(isinstance(axis, list) for axis in params):
        raise Damaged("its parameters are not lists")
    return tuple(tuple(map(str, axis)) for axis in params), given


def count_cases(axes: Axes) -> int:
    if (count := math.prod(map(len, axes))) > _MAX_CASES:
        raise Damaged(f"more cases than the limit of {_MAX_CASES:,}")
    return count


def values_of(result: object, axes: Axes) -> list[Any]:
    """Check the `result` of a row, and return one item for each case."""
    count = count_cases(axes)
    values = result if isinstance(result, list) else [None] * count if result is None else [result]
    if len(values) != count:
        raise Damaged(f"{len(values)} values for {count} cases")
    return values


def is_per_case(column: str) -> bool:
    return column in ("result", "samples") or column.startswith("stats_")
