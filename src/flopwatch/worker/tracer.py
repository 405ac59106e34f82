"""Learn which of the project's functions and files a case uses. Nothing is timed meanwhile."""

import contextlib
import inspect
import json
import marshal
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from flopwatch.worker.children import sitecustomize

_OTHER_PROCESS = {
    "subprocess.Popen",
    "os.exec",
    "os.fork",
    "os.posix_spawn",
    "os.spawn",
    "os.system",
}
_POOLS = re.compile(r"/(multiprocessing|loky)/|/concurrent/futures/process")
_DYNAMO = "torch/_dynamo/symbolic_convert.py"  # it reads functions in place of running them
_POOL_CALLS = {"start", "submit", "put", "_check_running"}
_MONITORING: Any = getattr(sys, "monitoring", None)
_TOOL = 4  # a number that Python keeps for no debugger, coverage tool or profiler
_WORTH_A_SECOND_RUN = 0.5  # seconds; it shows what the first has left in a cache


@dataclass(frozen=True)
class Scope:
    """`project` are the paths under `root` that hold the commit's files."""

    root: str
    project: tuple[str, ...]
    suite: str

    @property
    def ours(self) -> tuple[str, ...]:
        return (*self.project, self.suite)


@dataclass(frozen=True)
class Trace:
    """Files are named from the environment's folder. A function is `file:qualified.name`.

    `names` are those that its code and the benchmark's mention. An `opaque` case may use anything.
    `timed` are the functions that run in a call, and not just in its setup. The trace of a case
    that `fails`, with that kind of error, ends there.
    """

    functions: frozenset[str] = frozenset()
    modules: frozenset[str] = frozenset()
    files: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    opaque: bool = False
    timed: frozenset[str] = frozenset()
    fails: str = ""
    imports: frozenset[str] = frozenset()
    """The modules that its child processes import, which may be what it times."""


_Use = tuple[str, CodeType | None]
"""A file, and the code in it that ran. Code objects of different files may be equal."""


class _Children:
    """The Python processes that cases start, as far as they inherit this one's variables."""

    def __init__(self, scope: Scope) -> None:
        self._folder = Path(tempfile.mkdtemp())
        path = str(Path(sitecustomize.__file__).parent), os.environ.get("PYTHONPATH")
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, path))
        os.environ[sitecustomize.VARIABLE] = json.dumps([str(self._folder), *scope.ours])
        os.register_at_fork(after_in_child=sitecustomize.follow)

    def _files(self) -> list[Path]:
        return list(self._folder.glob(f"*.{sys.implementation.cache_tag}"))

    def count(self) -> int:
        return len(self._files())

    def used(self) -> set[_Use]:
        used: set[_Use] = set()
        for path in self._files():
            with path.open("rb") as file, contextlib.suppress(EOFError):
                while each := marshal.load(file):
                    if isinstance(each, CodeType):
                        used.add((each.co_filename, each))
                    elif not each.endswith((".py", ".pyc")):
                        used.add((each, None))
        return used


class _Calls:
    """The code that has run since `restart`, in any thread.

    From Python 3.12 on, each function is reported once and then runs at full speed.
    """

    def __init__(self) -> None:
        self._seen: dict[int, CodeType] = {}
        if _MONITORING:
            _MONITORING.use_tool_id(_TOOL, "flopwatch")
            events = _MONITORING.events.PY_START, _MONITORING.events.PY_RESUME
            for event in events:
                _MONITORING.register_callback(_TOOL, event, self._on_start)
            _MONITORING.set_events(_TOOL, sum(events))
        else:
            threading.settrace(self._on_call)

    def _on_start(self, code: CodeType, offset: int) -> object:
        self._seen[id(code)] = code
        return _MONITORING.DISABLE

    def _on_call(self, frame: FrameType, event: str, argument: object) -> None:
        self._seen[id(frame.f_code)] = frame.f_code

    def restart(self) -> dict[int, CodeType]:
        """Return what has run until now."""
        seen, self._seen = self._seen, {}
        if _MONITORING:
            _MONITORING.restart_events()
        else:
            sys.settrace(self._on_call)
        return seen.copy()


class Tracer:
    """What ran once and was then kept, at import or in a cache, counts for every later case."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._prefixes = scope.ours
        self._calls = _Calls()
        self._codes: dict[int, CodeType] = {}
        self._timed: dict[int, CodeType] = {}
        self._opened: set[str] = set()
        self._started = 0
        self._pooled = self._compiled = False
        self._children = _Children(scope)
        self._known: set[_Use] = set()
        self._lasting: set[_Use] = set()
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(args[0], str | bytes | os.PathLike):
            self._opened.add(os.path.abspath(os.fsdecode(args[0])))  # noqa: PTH100
        elif event in _OTHER_PROCESS:
            self._started += 1

    @contextlib.contextmanager
    def timed(self) -> Iterator[None]:
        self._codes |= self._calls.restart()
        try:
            yield
        finally:
            self._timed = self._calls.restart()
            self._codes |= self._timed

    def _watch(self, run: Callable[[], object]) -> set[_Use]:
        self._codes, self._opened = {}, set()
        self._calls.restart()
        try:
            run()
        finally:
            self._codes |= self._calls.restart()
            sys.settrace(None)
            codes = (c for c in self._codes.values() if self._is_ours(c.co_filename))
            for code in self._codes.values():
                self._pooled |= code.co_name in _POOL_CALLS and bool(
                    _POOLS.search(code.co_filename)
                )
                self._compiled |= code.co_name == "step" and code.co_filename.endswith(_DYNAMO)
            data = (n for n in list(self._opened) if not n.endswith((".py", ".pyc")))
            used: set[_Use] = {(code.co_filename, code) for code in codes}
            used |= {(name, None) for name in data if self._is_ours(name)}
            # If it fails half-way, what it has imported or cached serves the next case.
            self._lasting |= used - self._known
        return used

    def keep(self, run: Callable[[], object]) -> None:
        """Watch what runs only once, as an import does."""
        self._known |= self._watch(run)

    def _is_ours(self, path: str) -> bool:
        return path.startswith(self._prefixes)

    def trace(self, run: Callable[[], object], case: str) -> Trace:
        """`run` sets a case up and calls it. Its parameters may name what it looks up."""
        before, children = set(self._lasting), self._children.count()
        self._started, self._pooled, self._compiled = 0, False, False
        start = time.perf_counter()
        used = first = self._watch(run)
        fresh = {use for use in first - self._known if use[0].startswith(self._scope.project)}
        if fresh and time.perf_counter() - start < _WORTH_A_SECOND_RUN:
            used = self._watch(run)
        self._known |= first | used
        bodies = {(path, code) for path, code in fresh if code and _is_body(code)}
        self._lasting = before | bodies | (first - used)
        names = set(re.findall(r"\w+", case))
        unseen = self._compiled or not hasattr(CodeType, "co_qualname")
        if not (self._started or self._pooled):
            return replace(self._described(used | self._lasting, names), opaque=unseen)
        # A pool outlives its case, so all that any child has run counts.
        count, elsewhere = self._children.count(), self._children.used()
        unseen |= not count or count - children < self._started
        whole = self._described(used | self._lasting | elsewhere, names)
        return replace(whole, opaque=unseen, imports=self._described(elsewhere, set()).modules)

    def _described(self, used: set[_Use], names: set[str]) -> Trace:
        functions, modules, files, timed = set[str](), set[str](), set[str](), set[str]()
        for path, each in used:
            ours = path.startswith(self._scope.project)
            name = path.removeprefix(self._scope.root)
            if each is None:
                files |= {name} if ours else set()
            elif _is_body(each):
                modules |= {name} if ours else set()
            else:
                names.update(
                    each.co_names, [each.co_name] * ours, (c for c in each.co_consts if _is_name(c))
                )
                outer = getattr(each, "co_qualname", "").partition(".<locals>")[0]
                at_import = outer.endswith(">") and (path, each) in self._lasting
                if ours and not at_import:
                    functions.add(f"{name}:{outer}")
                    timed |= {f"{name}:{outer}"} if id(each) in self._timed else set()
        sets = frozenset(functions), frozenset(modules), frozenset(files), frozenset(names)
        return Trace(*sets, timed=frozenset(timed))


def _is_body(code: CodeType) -> bool:
    """Of a module or a class."""
    return not code.co_flags & inspect.CO_OPTIMIZED


def _is_name(constant: object) -> bool:
    return isinstance(constant, str) and constant.isidentifier()
