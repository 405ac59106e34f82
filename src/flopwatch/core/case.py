"""A case is one benchmark with one value of each parameter."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from flopwatch.core.errors import UserError

ERROR_UNIT = "relative error"
"""The unit of a `track_error` benchmark."""
METHOD_VERSION = 2
"""Part of each timed benchmark's version. Raise it when a change would move measured times."""
PARAMS_RULE = "the params of a DeviceBenchmark start with lists of devices, dtype names and sizes"


def case_name(benchmark: str, params: Sequence[str]) -> str:
    """Spell a case as asv does, from the `repr` of each parameter."""
    return f"{benchmark}({', '.join(params)})" if params else benchmark


def benchmark_of(name: str) -> str:
    """Stored runs know a case by its name alone."""
    return name.partition("(")[0]


def parameter_label(text: str) -> str:
    """Shorten a parameter's `repr`: a string loses its quotes, and a function all but its name."""
    named = re.fullmatch(
        r"'([^'\\]*)'|<(?:built-in )?(?:function|method|class|ufunc) '?([\w.<>]*\w).*", text
    )
    return (named[1] or named[2] or text) if named else text


class Choice(NamedTuple):
    """One value of one parameter."""

    axis: int
    position: int
    text: str


@dataclass(frozen=True)
class Case:
    """`params` holds each parameter's `repr`. `device` is None for a plain asv benchmark."""

    benchmark: str
    params: tuple[str, ...] = ()
    device: str | None = None
    timed: bool = True
    unit: str = "seconds"
    timeout: float = 60.0
    rounds: int = 1
    needs_own_process: bool = False
    one_shot: bool = False
    """It times the first call in a process, with no warm-up."""
    positions: tuple[int, ...] = field(default=(), compare=False)
    """Where each parameter stands in its list, for one whose `repr` differs between processes."""

    param_names: tuple[str, ...] = field(default=(), compare=False)
    metric: str | None = None
    cold: bool = False
    baseline: tuple[Choice, ...] = field(default=(), compare=False)

    @property
    def name(self) -> str:
        return case_name(self.benchmark, self.params)

    @property
    def owner(self) -> str:
        """Its class, or the module of a plain function."""
        return self.benchmark.rpartition(".")[0]

    @property
    def dtype(self) -> str:
        """Only a case on a device has one."""
        return str(ast.literal_eval(self.params[1]))

    @property
    def baseline_case(self) -> "Case":
        """The case itself if it is the baseline, or if its benchmark has none."""
        params, positions = list(self.params), list(self.positions)
        for axis, position, text in self.baseline:
            params[axis], positions[axis] = text, position
        return replace(self, params=tuple(params), positions=tuple(positions))


_PRINTED_NAME = re.compile(r"[\w.]+\(.*\)")


def selection_pattern(text: str) -> str:
    """Turn a `-b` argument into a regular expression. A pasted case name selects that case."""
    exact = f"^{re.escape(text)}$"
    try:
        with warnings.catch_warnings(action="error"):  # such as for a list of lists in a name
            re.compile(text)
    except (re.error, Warning) as error:
        if _PRINTED_NAME.fullmatch(text):
            return exact
        raise UserError(
            f"-b {text}: neither a case's name nor a regular expression ({error})"
        ) from None
    return f"{text}|{exact}" if _PRINTED_NAME.fullmatch(text) else text


def selector(filters: Sequence[str]) -> Callable[[str], bool]:
    """Say of a case's name whether it matches any `-b` argument. With none, all do."""
    patterns = [re.compile(selection_pattern(text)) for text in filters]
    return lambda name: not patterns or any(pattern.search(name) for pattern in patterns)


def select(cases: Iterable[Case], filters: Sequence[str]) -> list[Case]:
    matches = selector(filters)
    chosen = [case for case in cases if matches(case.name)]
    if not chosen:
        raise UserError(
            f"no case matches {' or '.join(filters)}" if filters else "the suite has no benchmarks"
        )
    return chosen
