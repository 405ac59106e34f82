"""Number the cases as the reader meets them, and describe them from benchmarks.json."""

import ast
import itertools
from collections.abc import Mapping
from typing import Any

import msgspec

from flopwatch.core.case import case_name
from flopwatch.core.records import Work
from flopwatch.store.history import Benchmark, StoredCase
from flopwatch.store.listings import Listed
from flopwatch.store.result_file import Axes
from flopwatch.store.stored_json import as_text

_UNITS = {"time": "seconds", "timeraw": "seconds", "mem": "bytes", "peakmem": "bytes"}


class Catalog:
    """Gives each version of each case a number. `names` takes a number back to the case's name."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.work: dict[int, Work] = {}
        self.units: dict[str, str] = {}
        self._numbers: dict[tuple[str, str], int] = {}
        self._parts: dict[str, tuple[str, tuple[str, ...]]] = {}
        self._grids: dict[tuple[str, str, Axes], list[int]] = {}
        self._listed: dict[str, Benchmark] = {}

    def number(self, name: str, version: str) -> int:
        number = self._numbers.setdefault((name, version), len(self.names))
        if number == len(self.names):
            self.names.append(name)
        return number

    def grid(self, benchmark: str, version: str, axes: Axes) -> list[int]:
        """Number all the cases of a benchmark, in the order in which asv stores their values."""
        key = (benchmark, version, axes)
        if key not in self._grids:
            numbers = []
            for params in itertools.product(*axes):
                parts = (as_text(benchmark), tuple(map(as_text, params)))
                name = case_name(*parts)
                self._parts[name] = parts
                numbers.append(self.number(name, as_text(version)))
            self._grids[key] = numbers
        return self._grids[key]

    def benchmark_of(self, number: int) -> str:
        return self._split(self.names[number])[0]

    def describe(self, entries: Mapping[str, Any]) -> None:
        """Take in the entries of a benchmarks.json."""
        for key, entry in entries.items():
            if key == "version":
                continue
            name, listed = as_text(key), msgspec.convert(entry, Listed)
            self._listed[name] = Benchmark(
                name,
                as_text(listed.unit or _unit_by_name(name)),
                tuple(map(as_text, listed.param_names)),
                as_text(listed.pretty_source or listed.code or ""),
            )

    def cases(self) -> tuple[StoredCase, ...]:
        found = []
        for (name, version), number in self._numbers.items():
            family, params = self._split(name)
            benchmark = self._listed.get(family) or self._unlisted(family)
            found.append(StoredCase(name, benchmark, params, version, self.work.get(number)))
        return tuple(found)

    def _unlisted(self, name: str) -> Benchmark:
        unit, is_removed = self.units.get(name) or _unit_by_name(name), bool(self._listed)
        has_unit = not is_removed or name in self.units or unit != "unit"
        return Benchmark(name, unit, listed=not is_removed, has_unit=has_unit)

    def _split(self, name: str) -> tuple[str, tuple[str, ...]]:
        """Find the parameters in a name, for a case that only the run log has."""
        if name in self._parts:
            return self._parts[name]
        benchmark, bracket, rest = name.partition("(")
        if not bracket or not rest.endswith(")"):
            return name, ()
        source = f"[{rest[:-1]}]"
        try:
            body = ast.parse(source, mode="eval").body
        except SyntaxError, ValueError, RecursionError, MemoryError:
            return benchmark, (rest[:-1],)
        items = body.elts if isinstance(body, ast.List) else [body]
        return benchmark, tuple(ast.get_source_segment(source, item) or "" for item in items)


def _unit_by_name(benchmark: str) -> str:
    return _UNITS.get(benchmark.rpartition(".")[2].partition("_")[0], "unit")
