"""A Python module as its functions and its top-level statements, without what cannot run."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

_Function = ast.FunctionDef | ast.AsyncFunctionDef
# After these, a function still runs as Python each time that it is called.
_TRANSPARENT = {"property", "setter", "staticmethod", "classmethod", "abstractmethod", "overload"}
_VERSION = {"__version__", "__version_info__", "__version_tuple__"}


@dataclass(frozen=True)
class Statement:
    """A statement that `acts` does more than bind names: it changes an object, or drops a value.

    One that `calls` something may do so too, as a decorator that fills a registry does.
    """

    code: str
    binds: frozenset[str]
    mentions: frozenset[str]
    acts: bool
    calls: bool
    imports: bool


@dataclass
class Outline:
    """`functions` has the code of each by its qualified name.

    `wrapped` has the names that each decorated one mentions. It may be compiled, and never run.
    """

    statements: list[Statement] = field(default_factory=list)
    functions: dict[str, str] = field(default_factory=lambda: defaultdict(str))
    wrapped: dict[str, frozenset[str]] = field(default_factory=dict)


def outline_of(path: Path) -> Outline:
    """A missing file is empty. Raise SyntaxError or ValueError for one that is no Python."""
    outline = Outline()
    tree = ast.parse(path.read_bytes() if path.is_file() else b"")
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not _is_inert(each)]
    _take_functions(tree, "", outline)
    for node in tree.body:
        if (
            (statement := _statement(node)).acts
            or statement.binds - _VERSION
            or not statement.binds
        ):
            outline.statements.append(statement)
    return outline


def _is_inert(node: ast.AST) -> bool:
    """A docstring, or imports for a type checker alone."""
    if isinstance(node, ast.If) and not node.orelse:
        return ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING")
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _take_functions(parent: ast.AST, prefix: str, outline: Outline) -> None:
    """Note each function, and leave in the tree only what runs when it is defined."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _Function):
            name = prefix + node.name
            if _is_plain(node):
                _drop_annotations(node)
            else:
                outline.wrapped[name] = _mentions([node])
            outline.functions[name] += ast.dump(node)
            node.body = []
        else:
            inner = f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix
            _take_functions(node, inner, outline)


def _is_plain(node: ast.AST) -> bool:
    return all(_mentions([each]) & _TRANSPARENT for each in getattr(node, "decorator_list", ()))


def _drop_annotations(function: _Function) -> None:
    for node in ast.walk(function):
        if isinstance(node, _Function):
            node.returns = None
        elif isinstance(node, ast.arg):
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
        calls |= isinstance(node, ast.Call) or not _is_plain(node)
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
    return Statement(
        ast.dump(top), frozenset(binds), _mentions([top]), acts or "*" in binds, calls, imports
    )
