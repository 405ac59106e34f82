"""A commit in an environment, or an existing Python, with the suite as it finds it."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from importlib import metadata
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from flopwatch.measure.page_cache import share_libraries
from flopwatch.project.discovery import libraries_of, python_of
from flopwatch.project.pins import installed_pins
from flopwatch.project.suite import Suite
from flopwatch.worker.isolation import private_caches
from flopwatch.worker.tracer import Scope

# These differ between environments that were made on different days, and no case runs them.
_TOOLS = {"pip", "setuptools", "wheel", "build", "asv-runner"}
_NO_CODE = "-info", ".pth", ".egg-link"


class Installation:
    """It has a temporary folder of its own, and with `own_caches` all its caches are in there."""

    def __init__(
        self, env: Any, conf: Any, commit: str, scratch: Path, *, own_caches: bool = False
    ) -> None:
        self.env = env
        self.commit = commit
        self.build_seconds = 0.0
        self.project = canonicalize_name(conf.project)
        self.environment: str = env.name
        self.folder = Path(env._path)
        self.checkout = Path(env._build_root)
        self.repo = Path(conf.repo if Path(conf.repo or ".").is_dir() else conf.project).resolve()
        # The names are equally long, so no path shifts one side's memory.
        self.scratch = Path(tempfile.mkdtemp(dir=scratch))
        python = python_of(env)
        variables = {**python.env, "TMPDIR": str(self.scratch)}
        if own_caches:
            variables = private_caches(self.scratch / "cache", variables)
        self._python = replace(python, env=variables)
        self._timeout = conf.default_benchmark_timeout
        self.suite_root = Path(conf.benchmark_dir).absolute()

    def look_around(self, *, discover: bool = True) -> None:
        """Find the suite and the libraries now, side by side."""
        with ThreadPool(1) as pool:
            libraries = pool.apply_async(lambda: self.libraries)
            _ = discover and self.suite, libraries.get()

    @property
    def durations(self) -> dict[str, float]:
        """As asv names them."""
        return {"<build>": self.build_seconds, **self.suite.durations}

    @cached_property
    def libraries(self) -> dict[str, str]:
        return libraries_of(self.env)

    @property
    def pins(self) -> bytes:
        return installed_pins(self.env)

    def other_libraries(self, other: Installation) -> dict[str, str | None]:
        """Return our version of each library that differs, or None if only the other has it."""
        names = (self.libraries.keys() | other.libraries.keys()) - _TOOLS
        differing = {n for n in names if self.libraries.get(n) != other.libraries.get(n)}
        built = {name for side in (self, other) if differing for name in side.built_here()}
        return {name: self.libraries.get(name) for name in differing - built}

    def unshared_libraries(self, other: Installation) -> tuple[Path, ...]:
        """Return the compiled libraries that cannot be made one file with the other's."""
        return share_libraries(other.folder, self.folder)

    def distributions(self) -> Iterator[metadata.Distribution]:
        sites = self.folder.glob("lib/python3*/site-packages")
        return iter(metadata.distributions(path=list(map(str, sites))))

    def built_here(self) -> set[str]:
        """Name the project's packages, which need not be called as the project is."""
        local = (
            d for d in self.distributions() if '"file:' in (d.read_text("direct_url.json") or "")
        )
        return {self.project, *(canonicalize_name(each.name or "") for each in local)}

    @cached_property
    def files(self) -> list[str]:
        """What is in site-packages and belongs to no library, named from `folder`."""
        built, own = self.built_here(), list[Path]()
        for site in self.folder.glob("lib/python3*/site-packages"):
            claimed, found = {"__pycache__"}, []
            for each in self.distributions():
                lines = (each.read_text("RECORD") or "").split("\n")
                names = [line.rsplit(",", 2)[0] for line in lines]
                if canonicalize_name(each.name or "") in built:
                    found += [site / name for name in names if name and not name.startswith("..")]
                else:
                    claimed.update(name.partition("/")[0] for name in names)
            for top in (top for top in site.iterdir() if top.name not in claimed):
                found += top.rglob("*") if top.is_dir() else [top]
            own += (p for p in found if not p.relative_to(site).parts[0].endswith(_NO_CODE))
        return [str(p.relative_to(self.folder)) for p in own if p.suffix != ".pyc" and p.is_file()]

    @cached_property
    def scope(self) -> Scope:
        tops = {"/".join(name.split("/")[:4]) for name in self.files}  # lib/python/site/top
        project = (*(f"{self.folder}/{top}" for top in tops), f"{self.checkout}/")
        return Scope(f"{self.folder}/", project, f"{self.suite_root}/")

    @cached_property
    def suite(self) -> Suite:
        """The working tree's."""
        return Suite(self._python, self.suite_root, self._timeout)

    @property
    def _own_root(self) -> Path:
        root = self.suite_root.resolve()
        return (
            self.checkout / root.relative_to(self.repo) if root.is_relative_to(self.repo) else root
        )

    def own_suite(self) -> Suite:
        """Return the suite as this commit has it."""
        return Suite(self._python, self._own_root, self._timeout)
