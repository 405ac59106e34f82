"""What differs between two installations, and which cases that touches. In doubt, it does."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import TypeVar

from flopwatch.project.outline import Outline, outline_of
from flopwatch.worker.tracer import Trace

K = TypeVar("K")

# These count only for a case that is seen to use them.
_BESIDE_THE_CODE = re.compile(
    r"(^|/)(docs?|tests?|examples?|\.github|\.circleci|\.ci|\.vscode)/"
    r"|(^|/)(\.git(?!modules)|\.pre-commit|\.readthedocs|\.mailmap|\.editorconfig)[^/]*$"
    r"|(^|/)(LICEN[CS]E|COPYING|AUTHORS|py\.typed)[^/]*$|\.(md|rst|pyi|ipynb|html|png|jpg|svg)$"
)
_GENERATED_VERSION = re.compile(r"_*(version|about|git_revision|commit)\w*\.py")


class Changes:
    """Files are named from the folders of the two environments, `old` and `new`.

    `installed` are the project's files in either. `committed` are those that differ between the
    commits, in the folder `checkout`.
    """

    def __init__(
        self,
        old: Path,
        new: Path,
        installed: Iterable[str],
        checkout: str,
        committed: Iterable[str],
    ) -> None:
        self._old, self._new = old, new
        self._functions: set[str] = set()
        self._top_levels: set[str] = set()
        self._acting: set[str] = set()
        self._names: set[str] = set()
        self._data: set[str] = set()
        self._suite_acts = False
        sources = {f"{checkout}/{name}": name for name in committed}
        edited = {PurePosixPath(name).name for name in sources}
        self._sources = {name for name in sources if self._compare(name)}
        self._code = {name for name in self._sources if not _BESIDE_THE_CODE.search(sources[name])}
        self._built = {
            name
            for name in installed
            if not _GENERATED_VERSION.fullmatch(file := PurePosixPath(name).name) or file in edited
            if not _are_equal(old / name, new / name) and self._compare(name)
        }

    def __bool__(self) -> bool:
        """A build seldom repeats a binary to the byte, so one counts only with its sources."""
        modules = self._built - self._data
        copies = {Path(name).name for name in self._built} & {Path(n).name for n in self._sources}
        return bool(self._code or modules or copies)

    def _compare(self, name: str) -> bool:
        """Note what differs in a file, and say whether anything does."""
        try:
            if not name.endswith(".py") or name.endswith("/setup.py"):
                raise ValueError
            old, new = outline_of(self._old / name), outline_of(self._new / name)
        except (SyntaxError, ValueError, RecursionError):
            self._data.add(name)
            return True
        functions = {function for function, _ in old.functions.items() ^ new.functions.items()}
        self._functions |= {f"{name}:{function}" for function in functions}
        if old.statements != new.statements:
            self._top_levels.add(name)
            for statement in {*old.statements} ^ {*new.statements} or new.statements:
                self._names |= statement.binds
                self._acting |= {name} if statement.acts or statement.calls else set()
        return bool(functions) or name in self._top_levels

    def touched(self, traces: Mapping[K, Trace], suite: Iterable[Path]) -> set[K]:
        """Return the keys of the traces that meet a change. `suite` are the suite's modules."""
        distinct = set(traces.values())
        read = {PurePosixPath(name).name for trace in distinct for name in trace.files}
        built = (name for name in self._built if not _BESIDE_THE_CODE.search(Path(name).name))
        # Compiled code, or what it may read unseen.
        if any(Path(name).name not in read for name in self._data & {*self._code, *built}):
            return set(traces)
        modules = {name for trace in distinct for name in trace.modules}
        ran = {name for trace in distinct for name in trace.functions}
        self._follow_names({name: self._new / name for name in modules}, suite, ran)
        touched = {trace for trace in distinct if self._touches(trace)}
        return {key for key, trace in traces.items() if trace in touched}

    def _follow_names(
        self, modules: Mapping[str, Path], suite: Iterable[Path], ran: Collection[str]
    ) -> None:
        """Add what is made of a changed name at import: a constant, or a compiled function."""
        edited = {name: name.rpartition(":") for name in self._functions}
        seeds = {key: name for key, (file, _, name) in edited.items() if file in modules}
        # A function that has run as Python is in the traces of those that call it.
        traced = {name for key, name in seeds.items() if key in ran}
        traced -= {name for key, name in seeds.items() if key not in ran} | self._names
        self._names |= set(seeds.values())
        if not self._names:
            return
        files = {**modules, **{str(path): path for path in suite}}
        outlines = {name: _outline_or_empty(path) for name, path in files.items()}
        known = -1
        while known < len(self._names):
            known = len(self._names)
            for name, outline in outlines.items():
                for statement in outline.statements:
                    if statement.imports:
                        aliases = statement.binds - statement.mentions
                        self._names |= aliases if statement.mentions & self._names else set()
                    elif statement.mentions & self._names:
                        self._names |= statement.binds
                        self._top_levels.add(name)
                        self._acting |= {name} if statement.acts else set()
                for function, mentions in outline.wrapped.items():
                    if mentions & self._names and f"{name}:{function}" not in ran:
                        self._names.add(function.rpartition(".")[2])
        self._names -= traced
        self._suite_acts = not self._acting.isdisjoint(files.keys() - modules.keys())

    def _touches(self, trace: Trace) -> bool:
        runs = {name.rpartition(":")[0] for name in trace.functions}
        return bool(
            trace.opaque
            or not trace.modules  # it has found the project in a place that is not known
            or self._suite_acts
            or trace.functions & self._functions
            or trace.files & self._data
            or trace.names & self._names
            or trace.modules & (self._acting | self._data)
            or (runs or trace.modules) & self._top_levels
        )


def _are_equal(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and one.read_bytes() == other.read_bytes()


def _outline_or_empty(path: Path) -> Outline:
    try:
        return outline_of(path)
    except (SyntaxError, ValueError, RecursionError):
        return Outline()
