"""benchmarks.json and machine.json. One bad entry costs only itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

BENCHMARKS, MACHINE = "benchmarks.json", "machine.json"
VERSIONS = {BENCHMARKS: 2, MACHINE: 1}


class Listed(msgspec.Struct):
    """The keys of a benchmark's entry that asv or flopwatch compute with."""

    name: str = ""
    params: tuple[tuple[str, ...], ...] = ()
    param_names: tuple[str, ...] = ()
    unit: str | None = None
    code: str | None = None
    pretty_source: str | None = None
    pretty_name: str | None = None


@dataclass(frozen=True)
class Listing:
    """`entries` are the sound ones, and `problems` says what is wrong with each of the others."""

    entries: Mapping[str, Any]
    problems: Mapping[str, str]

    @classmethod
    def of(cls, file_name: str, content: Mapping[str, Any]) -> Listing:
        problems = {}
        for key, value in content.items():
            try:
                msgspec.convert(value, _shape(file_name, key))
            except ValueError as error:
                problems[key] = f"the entry {key} is wrong ({error})"
        return cls({k: v for k, v in content.items() if k not in problems}, problems)


def _shape(file_name: str, key: str) -> Any:
    if key == "version":
        return int
    if file_name == BENCHMARKS:
        return Listed
    return str if key == "machine" else Any
