"""What differs between two installations, and which cases that touches. In doubt, it does."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import IntEnum
from pathlib import Path, PurePosixPath

from flopwatch.core.git import git_bytes
from flopwatch.project.installation import Installation
from flopwatch.project.outline import Outline, Statement, names_in, outline_of
from flopwatch.worker.tracer import Trace

# These count only for a case that is seen to use them.
_BESIDE_THE_CODE = re.compile(
    r"(^|/)(docs?|tests?|examples?|\.github|\.circleci|\.ci|\.vscode)/"
    r"|(^|/)(\.git(?!modules)|\.pre-commit|\.readthedocs|\.mailmap|\.editorconfig)[^/]*$"
    r"|(^|/)(LICEN[CS]E|COPYING|AUTHORS|py\.typed)[^/]*$|\.(md|rst|pyi|ipynb|html|png|jpg|svg)$"
)
_GENERATED_VERSION = re.compile(r"_*(version|about|git_revision|commit)\w*\.py")


class Reach(IntEnum):
    """How near a change comes to a case."""

    NONE = 0
    MAYBE = 1
    SETUP = 2
    CALL = 3


class Changes:
    """Files are named from the folders of the two environments, `old` and `new`.

    `installed` are the project's files in either. `committed` are those that differ between the
    commits, in the folder `checkout`. A change of a library reaches `everywhere`.
    """

    def __init__(
        self,
        old: Path,
        new: Path,
        installed: Collection[str],
        checkout: str,
        committed: Iterable[str],
        *,
        everywhere: bool = False,
    ) -> None:
        self.everywhere = everywhere
        self._old, self._new = old, new
        self._functions: set[str] = set()
        self._top_levels: set[str] = set()
        self._acting: set[str] = set()
        self._importers: set[str] = set()
        self._names: set[str] = set()
        self._constants: set[str] = set()
        self._data: set[str] = set()
        self._suite_acts = False
        self._modules: dict[str, list[str]] = defaultdict(list)
        self._newly_loaded: set[tuple[str, str]] = set()
        for path in map(PurePosixPath, installed):
            if path.suffix == ".py":
                module = path.parent.name if path.stem == "__init__" else path.stem
                self._modules[module].append(str(path))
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
        self.words = {word for key in self._functions for word in re.findall(r"\w+", _name(key))}
        self.words |= self._names | {PurePosixPath(name).stem for name in self._code}
        # A trace of one side does not show a module that only the other imports.
        if any(not ((old / name).exists() and (new / name).exists()) for name in self._acting):
            self._acting |= self._importers

    @classmethod
    def between(cls, base: Installation, head: Installation) -> Changes:
        """Leave the suite out, since both sides run the working tree's."""
        suite = head.suite_root.resolve()
        committed = [n for n in _committed(base, head) if not (head.repo / n).is_relative_to(suite)]
        return cls(
            base.folder,
            head.folder,
            {*base.files, *head.files},
            str(head.checkout.relative_to(head.folder)),
            committed,
            everywhere=bool(base.other_libraries(head)) or base.pins != head.pins,
        )

    @classmethod
    def of_existing(cls, base: Installation, head: Installation) -> Changes:
        return cls(base.folder, head.folder, {*base.files, *head.files}, "", (), everywhere=True)

    @classmethod
    def in_suite(cls, base: Installation, head: Installation) -> Changes:
        suite, paths = head.suite_root.resolve(), map(head.repo.joinpath, _committed(base, head))
        inside = [str(path.relative_to(suite)) for path in paths if path.is_relative_to(suite)]
        folder = head.checkout / suite.relative_to(head.repo) if inside else head.checkout
        return cls(base.folder, head.folder, (), str(folder.relative_to(head.folder)), inside)

    def edits(self, file: str, function: str) -> bool:
        return f"{file}:{function.partition('.<locals>')[0]}" in self._functions

    def is_used_by(self, file: str, function: str) -> bool:
        """Say whether a function mentions what a changed top-level statement binds."""
        outline = self._outline_or_empty(self._new / file) if self._constants else Outline()
        code = outline.functions.get(function.partition(".<locals>")[0], "")
        return not self._constants.isdisjoint(names_in(code))

    def __bool__(self) -> bool:
        """A build seldom repeats a binary to the byte, so one counts only with its sources."""
        modules = self._built - self._data
        copies = {Path(name).name for name in self._built} & {Path(n).name for n in self._sources}
        return bool(self.everywhere or self._code or modules or copies)

    def _compare(self, name: str) -> bool:
        """Note what differs in a file, and say whether anything does."""
        try:
            if not name.endswith(".py") or name.endswith("/setup.py"):
                raise ValueError
            old, new = (outline_of(side / name) for side in (self._old, self._new))
        except ValueError:
            self._data.add(name)
            return True
        functions = {function for function, _ in old.functions.items() ^ new.functions.items()}
        self._functions |= {f"{name}:{function}" for function in functions}
        # A method that only one side has may override another, which a trace has in its place.
        had, has = ({n for each in side.statements for n in each.binds} for side in (old, new))
        for function in old.functions.keys() ^ new.functions.keys():
            if function.partition(".")[0] in had & has:
                self._names.add(function.rpartition(".")[2])
        differing = {*old.statements} ^ {*new.statements}
        ordered = [[each for each in side.statements if not each.by_name] for side in (old, new)]
        if ordered[0] != ordered[1]:
            self._top_levels.add(name)
            differing |= set() if {*ordered[0]} ^ {*ordered[1]} else {*ordered[1]}
        for statement in differing:
            self._names |= statement.binds
            self._constants |= set() if statement.by_name else statement.binds
            self._acting |= {name} if statement.acts or statement.calls else set()
            self._importers |= {name} if statement.imports else set()
            for module in self._acting_modules(statement):
                if statement in new.statements:
                    self._newly_loaded.add((name, module))
                else:
                    self._acting.add(name)
        return bool(functions or differing)

    def _acting_modules(self, statement: Statement) -> Iterator[str]:
        """Yield the project's modules that it may load, and whose import may change others."""
        for module in (file for name in statement.loads for file in self._modules.get(name, ())):
            statements = self._outline_or_empty(self._new / module).statements
            if any(each.acts or each.calls for each in statements):
                yield module

    def reaches[K](self, traces: Mapping[K, Trace], suite: Iterable[Path]) -> dict[K, Reach]:
        """Say how each trace meets the change. `suite` are the suite's modules."""
        distinct = set(traces.values())
        read = {PurePosixPath(name).name for trace in distinct for name in trace.files}
        built = (name for name in self._built if not _BESIDE_THE_CODE.search(Path(name).name))
        # Compiled code, or what it may read unseen.
        unseen = any(Path(name).name not in read for name in self._data & {*self._code, *built})
        if not unseen:
            modules = {name for trace in distinct for name in trace.modules}
            ran = {name for trace in distinct for name in trace.functions}
            self._follow_names({name: self._new / name for name in modules}, suite, ran)
        found = {trace: max(self._reach(trace), Reach(unseen)) for trace in distinct}
        return {key: found[trace] for key, trace in traces.items()}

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
        outlines = {name: self._outline_or_empty(path) for name, path in files.items()}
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

    def _outline_or_empty(self, path: Path) -> Outline:
        try:
            return outline_of(path)
        except ValueError:
            return Outline()

    def _reach(self, trace: Trace) -> Reach:
        if trace.timed & self._functions or trace.files & self._data:
            return Reach.CALL
        if trace.functions & self._functions or trace.names & self._names:
            return Reach.SETUP
        runs = {name.rpartition(":")[0] for name in trace.functions}
        may_meet = (
            trace.opaque
            or not trace.modules  # it has found the project in a place that is not known
            or self._suite_acts
            or trace.modules & (self._acting | self._data)
            or any(a in trace.modules and b not in trace.modules for a, b in self._newly_loaded)
            or (runs or trace.modules) & self._top_levels
            or trace.imports & (self._top_levels | self._importers)
        )
        return Reach.MAYBE if may_meet else Reach.NONE


def _name(function: str) -> str:
    return function.rpartition(":")[2]


def _committed(base: Installation, head: Installation) -> list[str]:
    listed = git_bytes(head.repo, "diff-tree", "-r", "-z", "--name-only", base.commit, head.commit)
    return os.fsdecode(listed).split("\0")[:-1]


def _are_equal(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and one.read_bytes() == other.read_bytes()
