"""The shape of one of asv's result files: one commit, on one machine, in one environment."""

from pathlib import Path
from typing import Annotated, Any

import msgspec

from flopwatch.history.stored_json import Damaged, read_object

_VERSION = 2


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
    if version != _VERSION:
        raise Damaged(f"not an asv result file of version {_VERSION}")
    try:
        return msgspec.convert(content, ResultFile)
    except ValueError as error:
        raise Damaged(f"not an asv result file ({error})") from None


def read_result(path: Path) -> ResultFile:
    return as_result(read_object(path))
