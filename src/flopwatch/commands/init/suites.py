"""The configuration and the benchmarks that `flopwatch init` writes."""

import importlib.util
import json
import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

from flopwatch.commands.init.dependencies import DEVICES, array_library, declared, pinned
from flopwatch.commands.init.editing import PLUGIN, with_plugin
from flopwatch.commands.init.origin import remote_of
from flopwatch.core.bundled import bundled
from flopwatch.core.errors import UserError
from flopwatch.core.settings import Project

Files = dict[Path, bytes]

_PINS = """\
# The libraries that the benchmarks run on. Each commit is measured on its own copy of this file,
# so an upgrade is a commit. A DeviceBenchmark needs NumPy, and the library of each device.
"""
# With nothing to build, the commit's checkout goes on the environment's path.
_FROM_CHECKOUT = {
    "build_command": [],
    "uninstall_command": [],
    "install_command": [
        'python -c "import pathlib, sys, sysconfig;'
        " pathlib.Path(sysconfig.get_path('purelib'), 'checkout.pth')"
        '.write_text(chr(10).join(sys.argv[1:]))" {build_dir} {build_dir}/src'
    ],
}


def builtin_suite(top: Path) -> Files:
    """Copy the suite and the operations, so that upgrading flopwatch changes neither."""
    spec = importlib.util.find_spec("flopwatch_ops")
    assert spec and spec.origin
    sources = {"benchmarks": bundled("benchmarks"), "src/flopwatch_ops": Path(spec.origin).parent}
    files = {
        top / target / path.relative_to(source): path.read_bytes()
        for target, source in sources.items()
        for path in sorted(source.rglob("*"))
        if path.is_file() and "__pycache__" not in path.relative_to(source).parts
    }
    if taken := [
        path for path, data in files.items() if path.exists() and path.read_bytes() != data
    ]:
        raise UserError(f"{taken[0]} is in the way; --builtin wants a repository of its own")
    return files | _configuration(top, top.name, "benchmarks", packaged=False)


def new_suite(top: Path) -> Files:
    name, packaged, requirements = _package(top)
    library = array_library(top, requirements)
    example = _example(top / "benchmarks", library)
    # asv imports all that is in its folder, and other people's scripts may run when imported.
    taken = set(top.glob("benchmarks/*")) - {*example, top / "benchmarks/requirements.txt"}
    folder = "benchmarks/tracked" if taken else "benchmarks"
    pins = _PINS + "".join(f"{line}\n" for line in pinned(requirements, library))
    return {
        **_example(top / folder, library),
        top / folder / "requirements.txt": pins.encode(),
        **_configuration(top, name, folder, packaged=packaged),
    }


def added_suite(top: Path, project: Project, *, with_example: bool) -> tuple[Files, bytes]:
    """Return new files for a project that has asv, and its configuration with the plugin."""
    files: Files = {}
    keys = {}
    if with_example:
        # No version: the project's matrix or its own dependencies may have chosen one.
        pins = project.config.with_name("flopwatch-requirements.txt")
        library = array_library(None, _package(top)[2])
        names = "numpy\n" + "torch\n" * (library == "torch")  # a runner may choose torch's build
        files = {**_example(project.benchmark_dir, library), pins: (_PINS + names).encode()}
        keys = {"flopwatch": {"requirements": pins.name}}
    return files, with_plugin(project.config.read_bytes().decode(), keys).encode()


def _example(folder: Path, library: str) -> Files:
    source = bundled("examples/flopwatch_example.py")
    text = source.read_bytes().replace(b'["numpy"]', json.dumps(DEVICES[library]).encode())
    return {folder / "__init__.py": b"", folder / source.name: text}


def _package(top: Path) -> tuple[str, bool, list[Requirement]]:
    """Return the project's name, whether pip can build it, and what it needs."""
    path = top / "pyproject.toml"
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
    packaged = "project" in content or "build-system" in content or (top / "setup.py").exists()
    name = str(content.get("project", {}).get("name", top.name))
    return name, packaged, declared(top, name, content)


def _configuration(top: Path, name: str, folder: str, *, packaged: bool) -> Files:
    content = {
        "version": 1,
        "project": re.sub(r"[^\w.-]+", "-", name).strip("-.") or "project",
        "repo": ".",
        "branches": ["HEAD"],
        "plugins": [PLUGIN],
        "flopwatch": {"requirements": f"{folder}/requirements.txt"},
        "environment_type": "virtualenv",
        **({} if packaged else _FROM_CHECKOUT),
        "benchmark_dir": folder,
        **{f"{part}_dir": f".asv/{part}" for part in ("env", "results", "html")},
    }
    if address := remote_of(top):
        page = address.removesuffix(".git")
        content |= {"project_url": page, "show_commit_url": f"{page}/commit/"}
    ignore = top / ".gitignore"
    ignored = (
        {top / ".asv/.gitignore": b"*\n!/.gitignore\n"}
        if ignore.exists()
        else {ignore: b".asv/\n__pycache__/\n"}
    )
    return {**ignored, top / "asv.conf.json": f"{json.dumps(content, indent=4)}\n".encode()}
