"""Whether a range of commits edits the suite, and the code behind one benchmark in it."""

import io
import re
import tarfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from flopwatch.core.git import GitError, git, git_bytes
from flopwatch.project.outline import Outline, names_in, outline_of_source

_BENCHMARK = re.compile(r"(time|timeraw|track|mem|peakmem)_")


class SuiteDiff:
    """`is_all` says that the commits change nothing but the suite's Python files."""

    def __init__(self, suite: Path, repo: Path | None, before: str, after: str) -> None:
        self._suite, self._commits = suite.resolve(), (before, after)
        inside: list[bool] = []
        if repo and before != after:
            with suppress(GitError):  # a shallow clone lacks one of the two
                self._top = next(
                    (top for top in (repo, *repo.parents) if (top / ".git").exists()), repo
                ).resolve()
                names = git(repo, "diff-tree", "-r", "-z", "--name-only", before, after)
                # The pinned libraries may lie there too, but they come from the commit.
                inside = [
                    name.endswith(".py") and (self._top / name).is_relative_to(self._suite)
                    for name in names.split("\0")[:-1]
                ]
        self._has_edits, self.is_all = any(inside), bool(inside) and all(inside)

    def edits(self, benchmark: str) -> bool:
        if not self._has_edits:
            return False
        old, new = (_code_behind(modules, benchmark) for modules in self._modules)
        return old != new

    @cached_property
    def _modules(self) -> list[dict[str, Outline]]:
        return list(map(self._modules_at, self._commits))

    def _modules_at(self, commit: str) -> dict[str, Outline]:
        modules = {}
        tree = f"{commit}:{self._suite.relative_to(self._top).as_posix().removesuffix('.')}"
        with suppress(GitError):  # the commit has no suite yet
            packed = git_bytes(self._top, "archive", tree, "*.py")
            with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
                for member in filter(tarfile.TarInfo.isfile, archive):
                    parts = PurePosixPath(member.name).with_suffix("").parts
                    name = ".".join(part for part in parts if part != "__init__")
                    with suppress(SyntaxError, ValueError, RecursionError):
                        if file := archive.extractfile(member):
                            modules[name] = outline_of_source(file.read())
        return modules


def _code_behind(modules: dict[str, Outline], benchmark: str) -> set[str]:
    """Collect the benchmark, its setup, and all that these mention, in whichever module."""
    home = max((name for name in modules if benchmark.startswith(f"{name}.")), key=len, default="")
    if home not in modules:
        return set()
    own = benchmark.removeprefix(f"{home}.")
    code = {
        s.code for name in (home, "") if name in modules for s in modules[name].statements if s.acts
    }
    pending, seen = {(home, own.partition(".")[0]), (home, "setup")}, set()
    while pending:
        seen.add(place := pending.pop())
        module, name = place
        statements = [each for each in modules[module].statements if name in each.binds]
        functions = [
            dump
            for qualified, dump in modules[module].functions.items()
            if qualified.partition(".")[0] == name
            if not _BENCHMARK.match(method := qualified.rpartition(".")[2]) or own.endswith(method)
        ]
        code.update(functions, (each.code for each in statements))
        mentions = {word for each in statements for word in each.mentions}
        mentions |= names_in("".join(functions))
        for word in mentions:
            is_local = any(word in s.binds and not s.imports for s in modules[module].statements)
            pending |= {(other, word) for other in ([module] if is_local else modules)} - seen
    return code
