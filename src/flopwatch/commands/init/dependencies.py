"""What a project needs, pinned to the versions that this Python has, and its array library."""

import contextlib
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from flopwatch.core.git import GitError, git

DEVICES = {
    "torch": ["torch-cpu", "torch-cuda"],
    "cupy": ["cupy"],
    "pyopencl": ["opencl"],
    "numpy": ["numpy"],
}
_LOOSE = "  # not installed here; pin it, so that an upgrade is a commit"


def declared(top: Path, name: str, pyproject: Mapping[str, Any]) -> list[Requirement]:
    found = []
    for line in _lines(top, name, pyproject):
        with contextlib.suppress(InvalidRequirement):  # a comment, or an option of pip's
            found.append(Requirement(line.partition(" #")[0].strip()))
    return [each for each in found if "extra" not in str(each.marker)]


def _lines(top: Path, name: str, pyproject: Mapping[str, Any]) -> list[str]:
    """Where a build tool computes the list, only an installed copy has it."""
    if (listed := pyproject.get("project", {}).get("dependencies")) is not None:
        return list(map(str, listed))
    if pyproject or (top / "setup.py").exists():
        with contextlib.suppress(metadata.PackageNotFoundError):
            return metadata.requires(name) or []
    path = top / "requirements.txt"
    return path.read_text("utf-8-sig", "replace").splitlines() if path.is_file() else []


def _library_of(requirement: Requirement) -> str:
    name = canonicalize_name(requirement.name)
    return "cupy" if name.startswith("cupy-") else name


def array_library(top: Path | None, requirements: list[Requirement]) -> str:
    """Return the first of `DEVICES` that the project declares, or else imports in `top`."""
    named = set(map(_library_of, requirements))
    if found := next((name for name in DEVICES if name in named - {"numpy"}), None):
        return found
    for name in ("torch", "pyopencl") if top else ():  # CuPy's package depends on the driver
        with contextlib.suppress(GitError):
            git(
                top or Path(),
                "grep",
                "-qE",
                "--untracked",
                f"^(import|from) {name}([ .]|$)",
                "--",
                "*.py",
            )
            return name
    return "numpy"


def pinned(requirements: list[Requirement], library: str) -> Iterator[str]:
    """A DeviceBenchmark needs NumPy, and the example needs `library`."""
    missing = {"numpy", library} - set(map(_library_of, requirements))
    for requirement in [*map(Requirement, sorted(missing)), *requirements]:
        try:
            version = Version(metadata.version(requirement.name)).public  # an index has no `+cpu`
        except metadata.PackageNotFoundError:
            version = ""
        fixed = requirement.url or any(each.operator == "==" for each in requirement.specifier)
        if version and not fixed and requirement.specifier.contains(version, prereleases=True):
            requirement.specifier, fixed = SpecifierSet(f"=={version}"), True
        yield f"{requirement}{'' if fixed else _LOOSE}"
