"""A Python that has the project already, as a side of a comparison. It is only read."""

import json
import os
import shutil
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from flopwatch.core.errors import UserError
from flopwatch.measure.page_cache import COMPILED, libraries_in
from flopwatch.measure.process import Launch
from flopwatch.project.discovery import LAUNCHER, host_variables, without_project
from flopwatch.project.environments import is_too_old
from flopwatch.project.installation import Installation
from flopwatch.worker.isolation import PLACES, private_caches
from flopwatch.worker.tracer import Scope

_SURVEY = """
import importlib.metadata as m, importlib.util, json, re, sys
plain = lambda name: re.sub("[-_.]+", "_", name or "").lower()
owners = getattr(m, "packages_distributions", dict)()
tops = {top for top, names in owners.items() if plain(sys.argv[1]) in map(plain, names)}
specs = map(importlib.util.find_spec, filter(str.isidentifier, tops | {plain(sys.argv[1])}))
places = [p for s in specs if s for p in s.submodule_search_locations or [s.origin]]
libraries = {d.metadata["Name"]: d.version for d in m.distributions() if d.metadata["Name"]}
print(json.dumps(["%d.%d" % sys.version_info[:2], sys.prefix, places, libraries]))
"""


def program_at(path: Path) -> Path:
    """Take a Python, its name on the path, or an environment. A link must stay unresolved."""
    found = shutil.which(path / "bin" / "python" if path.is_dir() else path)
    if not found:
        raise UserError(f"{path} is neither a Python nor an environment that has one")
    return Path(found).parent.resolve() / Path(found).name


class ExistingPython(Installation):
    """`folder` holds the project's `packages`, and `commit` is the Python's path."""

    def __init__(self, program: Path, conf: Any, scratch: Path) -> None:
        self.commit, self.environment = str(program), "existing"
        self.project = canonicalize_name(conf.project)
        self.suite_root = Path(conf.benchmark_dir).absolute()
        self.scratch = Path(tempfile.mkdtemp(dir=scratch))
        self._timeout = conf.default_benchmark_timeout
        variables = {
            **os.environ,
            **host_variables(),
            "PATH": f"{program.parent}{os.pathsep}{os.environ.get('PATH', '')}",
            "PYTHONPATH": os.environ.get("ASV_PYTHONPATH", ""),  # as in asv's environments
            "PYTHONPYCACHEPREFIX": str(self.scratch / "bytecode"),
            "PYTHONDONTWRITEBYTECODE": "",
            "TMPDIR": str(self.scratch),
            "ASV_CONF_DIR": str(Path.cwd()),
        }
        command = [str(program), "-c", _SURVEY, conf.project]
        done = subprocess.run(command, env=variables, cwd=self.scratch, capture_output=True)
        try:
            version, prefix, places, listed = json.loads(done.stdout.splitlines()[-1])
        except IndexError, ValueError:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise UserError(f"{program} is no working Python 3.10 or later. {said}") from None
        if is_too_old(version):
            raise UserError(f"{program} is Python {version}, and flopwatch needs 3.10 or later")
        self._prefix = Path(prefix)
        self.packages = sorted(map(Path, places))
        self.folder = self.checkout = self.packages[0].parent if self.packages else self.scratch
        self.libraries = without_project(listed, conf.project)
        variables[PLACES] = json.dumps(self._places(Path(conf.repo or ".").resolve()))
        variables = private_caches(self.scratch / "cache", variables)
        self._python = Launch((str(program), LAUNCHER), variables)

    def _places(self, tree: Path) -> dict[str, object]:
        """A suite's path into the working tree must not lead both sides to the same code."""
        folder = self.folder.resolve()
        is_editable = folder.is_relative_to(tree) and "site-packages" not in folder.parts
        return {
            "tree": None if is_editable or not tree.is_dir() else str(tree),
            "checkout": str(folder),
            "shared": [str(self.suite_root.resolve())],
        }

    @cached_property
    def _own_files(self) -> list[Path]:
        found = (path for top in self.packages for path in (top, *top.rglob("*")))
        return [path for path in found if path.suffix != ".pyc" and path.is_file()]

    @cached_property
    def files(self) -> list[str]:
        modules = (path for path in self._own_files if path.suffix == ".py")
        return [str(p.relative_to(self.folder)) for p in modules if p.is_relative_to(self.folder)]

    @cached_property
    def scope(self) -> Scope:
        project = tuple(f"{top}/" if top.is_dir() else str(top) for top in self.packages)
        return Scope(f"{self.folder}/", project, f"{self.suite_root}/")

    @cached_property
    def _compiled(self) -> dict[tuple[int, int], Path]:
        own = (path for path in self._own_files if COMPILED.search(path.name))
        paths = {*libraries_in(self._prefix), *own}
        return {(path.stat().st_dev, path.stat().st_ino): path for path in paths}

    def unshared_libraries(self, other: Installation) -> tuple[Path, ...]:
        assert isinstance(other, ExistingPython)
        both = self._compiled | other._compiled
        return tuple(both[key] for key in self._compiled.keys() ^ other._compiled.keys())
