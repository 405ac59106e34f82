"""A Python module as its functions and its top-level statements, without what cannot run."""

import ast
import copy
import functools
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

_Function = ast.FunctionDef | ast.AsyncFunctionDef
# After these, a function still runs as Python each time that it is called.
_TRANSPARENT = {"property", "setter", "staticmethod", "classmethod", "abstractmethod"}
_TYPING = {"typing", "typing_extensions", "collections.abc", "__future__"}
_TYPE_VARIABLES = {"TypeVar", "ParamSpec", "TypeVarTuple"}
_INERT = {"re.compile", "frozenset", "set", "tuple", "list", "dict", "object"}
_VERSION = {"__version__", "__version_info__", "__version_tuple__"}


@dataclass(frozen=True)
class Statement:
    """A statement that `acts` does more than bind names: it changes an object, or drops a value.

    One that `calls` something may do so too, as a decorator that fills a registry does. One that
    matters only `by_name`, as a plain function or an imported name does, reaches no other code.
    It `loads` modules of these names, as far as they exist.
    """

    code: str
    binds: frozenset[str]
    mentions: frozenset[str]
    acts: bool
    calls: bool
    imports: bool
    by_name: bool
    loads: frozenset[str]


@dataclass
class Outline:
    """`functions` has the code of each by its qualified name.

    `wrapped` has the names that each decorated one mentions. It may be compiled, and never run.
    """

    statements: list[Statement] = field(default_factory=list)
    functions: dict[str, str] = field(default_factory=lambda: defaultdict(str))
    wrapped: dict[str, frozenset[str]] = field(default_factory=dict)


def names_in(dump: str) -> set[str]:
    """Return what one of an outline's `functions` mentions."""
    return set(re.findall(r"(?:id|attr)='(\w+)'", dump))


def outline_of(path: Path) -> Outline:
    """A missing file is empty. Raise ValueError for one that is no Python."""
    try:
        return outline_of_source(path.read_bytes() if path.is_file() else b"")
    except SyntaxError, RecursionError:
        raise ValueError("it is no Python") from None


@functools.lru_cache(maxsize=512)  # a file is in the checkout, and installed too
def outline_of_source(source: bytes) -> Outline:
    outline, tree = Outline(), ast.parse(source)
    used, is_typed = (
        set(),
        re.search(rb"(?m)^\s*(import|from) cython\b", source),
    )  # it compiles them
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            has_fields = bool(is_typed) or isinstance(node, ast.ClassDef)
            body[:] = [each for statement in body for each in _what_runs(statement, has_fields)]
        if isinstance(node, _Function) and _is_plain(node) and not is_typed:
            _drop_annotations(node)
        used |= {node.id} if isinstance(node, ast.Name) else set()
    _take_functions(tree, "", outline)
    for node in (each for top in tree.body for each in _one_name_each(top, used)):
        statement = _statement(node)
        if statement.acts or statement.binds - _VERSION or not statement.binds:
            is_repeated = (
                statement.imports and not statement.binds and statement in outline.statements
            )
            outline.statements += [] if is_repeated else [statement]
    # The last of several statements that bind a name wins, and `globals()` finds any.
    bound = Counter(name for statement in outline.statements for name in statement.binds)
    for place, statement in enumerate(outline.statements):
        if "globals" in used or any(bound[name] > 1 for name in statement.binds):
            outline.statements[place] = replace(statement, by_name=False)
    return outline


def _what_runs(node: ast.stmt, has_fields: bool) -> list[ast.stmt]:
    """Leave out docstrings, and what is there for a type checker. A class may read its fields."""
    match node:
        case ast.Expr(value=ast.Constant()):
            return []
        case ast.If() if ast.unparse(node.test).rpartition(".")[2] == "TYPE_CHECKING":
            return node.orelse if isinstance(node.test, ast.Name | ast.Attribute) else [node]
        case ast.FunctionDef() if "overload" in _mentions(map(_bare, node.decorator_list)):
            runs = (each for each in node.body if not isinstance(each, ast.Pass))
            return [node] if any(_what_runs(each, has_fields) for each in runs) else []
        case ast.Assign(value=ast.Call(func=maker)) if _mentions([_bare(maker)]) & _TYPE_VARIABLES:
            return []
        case ast.AnnAssign() if not has_fields:
            return [ast.Assign([node.target], node.value)] if node.value else []
    return [node]


def _bare(node: ast.expr) -> ast.expr:
    """Numba's `overload` takes arguments, and is no type checker's."""
    return node if isinstance(node, ast.Name | ast.Attribute) else ast.Constant(None)


def _one_name_each(top: ast.stmt, used: set[str]) -> Iterator[ast.stmt]:
    """Split an import into that of its module, which may act, and one for each name."""
    if not isinstance(top, ast.ImportFrom):
        yield top
        return
    module = "." * top.level + (top.module or "")
    if top.is_lazy or module.partition(".")[0] not in {*sys.stdlib_module_names, *_TYPING}:
        yield copy.replace(top, names=[])
    for alias in top.names:
        if module not in _TYPING or (alias.asname or alias.name) in used:
            yield copy.replace(top, names=[alias])


def _take_functions(parent: ast.AST, prefix: str, outline: Outline) -> None:
    """Note each function, and leave in the tree only what runs when it is defined."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _Function):
            name = prefix + node.name
            if not _is_plain(node):
                outline.wrapped[name] = _mentions([node])
            outline.functions[name] += ast.dump(node)
            node.body = []
            if _is_plain(node):
                defaults = (*node.args.defaults, *node.args.kw_defaults)
                made = [each for each in defaults if each and not isinstance(each, ast.Constant)]
                node.args = ast.arguments([], [], None, [], [], None, made)
        else:
            inner = f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix
            _take_functions(node, inner, outline)


def _is_plain(node: ast.AST) -> bool:
    return all(_mentions([each]) & _TRANSPARENT for each in getattr(node, "decorator_list", ()))


def _drop_annotations(function: _Function) -> None:
    function.returns = None
    for node in ast.iter_child_nodes(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None


def _mentions(nodes: Iterable[ast.AST]) -> frozenset[str]:
    def names() -> Iterator[str]:
        for node in (each for top in nodes for each in ast.walk(top)):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                yield node.id
            elif isinstance(node, ast.Attribute):
                yield node.attr
            elif isinstance(node, ast.alias):
                yield node.name

    return frozenset(names())


def _statement(top: ast.stmt) -> Statement:
    binds, acts, calls = set(), False, False
    for node in ast.walk(top):
        calls |= isinstance(node, ast.Call) and ast.unparse(node.func) not in _INERT
        calls |= not _is_plain(node)
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            binds.add(node.id)
        elif isinstance(node, ast.alias):
            binds.add(node.asname or node.name)
        elif isinstance(node, ast.Attribute | ast.Subscript):
            acts |= not isinstance(node.ctx, ast.Load)
        elif isinstance(node, ast.Expr):
            acts = True
        elif isinstance(node, _Function | ast.ClassDef):
            # A method is reached through its class, whose own name stands for it.
            binds |= {node.name} if node is top or not isinstance(top, ast.ClassDef) else set()
    imports = isinstance(top, ast.Import | ast.ImportFrom)
    acts |= "*" in binds
    is_name = isinstance(top, _Function) or (isinstance(top, ast.ImportFrom) and bool(binds))
    is_name |= isinstance(top, ast.Import) and _mentions([top]) <= sys.stdlib_module_names
    by_name = is_name and not (acts or calls or binds & {"__getattr__"})
    named = frozenset(binds), _mentions([top])
    return Statement(ast.dump(top), *named, acts, calls, imports, by_name, frozenset(_loads(top)))


def _loads(top: ast.stmt) -> Iterator[str]:
    """At the top level, `from` has been split into its module and its names."""
    for node in ast.walk(top):
        if isinstance(node, ast.alias):
            yield from node.name.split(".")
        elif isinstance(node, ast.ImportFrom) and not (node is top and node.names):
            yield from (node.module or "").split(".")
