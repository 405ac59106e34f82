"""In a benchmark process: keep to the code of its own commit, and to what that has compiled.

The suite lies in the working tree, so a path that it takes from `__file__` leads to the working
tree's code, whichever commit is under test.
"""

import functools
import json
import os
import pkgutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from importlib import machinery
from pathlib import Path
from typing import Any, NoReturn

from flopwatch.core.errors import REFUSED

PLACES = "ASV_FLOPWATCH_PLACES"
"""asv hands only variables of this form to each process of an environment."""
CACHES = "flopwatch-caches"
"""The folder in an environment that holds what the installed commit has compiled."""
FRESH_CACHES = "FLOPWATCH_FRESH_CACHES"
"""Set for a worker that times a first call."""

# None of these notices every change in the code that it has inlined or included.
_COMPILE_CACHES = (
    "NUMBA_CACHE_DIR",
    "TRITON_CACHE_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "TORCH_EXTENSIONS_DIR",
    "CUPY_CACHE_DIR",
    "CYTHON_CACHE_DIR",
    "WARP_CACHE_PATH",
)
# Downloads, and drivers' caches that are keyed by the whole of a kernel's source.
_SAFE_CACHES = {
    "HF_HOME": "huggingface",
    "TORCH_HOME": "torch",
    "POCL_CACHE_DIR": "pocl/kcache",
    "MESA_SHADER_CACHE_DIR": "",
}


def private_caches(folder: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """Return `variables` for a side whose caches all go into `folder`."""
    usual = Path(variables.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder.mkdir()
    return {
        **{name: str(usual / part) for name, part in _SAFE_CACHES.items()},
        **variables,
        "XDG_CACHE_HOME": str(folder),
        PLACES: json.dumps({**json.loads(variables[PLACES]), "caches": str(folder)}),
    }


def empty_caches(folder: Path) -> None:
    """Send every compiler's cache, the drivers' too, into a new folder.

    Inductor keeps its compiled headers in the temporary folder, whatever its own variable says.
    """
    drivers = "POCL_CACHE_DIR", "MESA_SHADER_CACHE_DIR", "CUDA_CACHE_PATH", "NEO_CACHE_DIR"
    others = ["__GL_SHADER_DISK_CACHE_PATH", *{"JAX_COMPILATION_CACHE_DIR"} & os.environ.keys()]
    for name in (*_COMPILE_CACHES, *drivers, *others, "TMPDIR"):
        os.environ[name] = tempfile.mkdtemp(dir=folder)
    os.environ["PYOPENCL_NO_CACHE"] = "1"
    tempfile.tempdir = None


def isolate(borrowed: Iterable[str]) -> None:
    """`borrowed` are the host's packages. An existing Python has no commit, and is left alone."""
    if PLACES not in os.environ:
        return
    places = json.loads(os.environ[PLACES])
    os.environ.update({name: f"{places['caches']}/{name.lower()}" for name in _COMPILE_CACHES})
    if not places["tree"]:
        return
    scratch = {os.environ.get(name) for name in ("TMPDIR", "XDG_CACHE_HOME")}
    others = [*places["shared"], *borrowed, *filter(None, scratch), sys.base_prefix]
    tree = _WorkingTree(Path(places["tree"]), Path(places["checkout"]), others)
    if path := os.environ.get("PYTHONPATH"):  # for the benchmark's own child processes
        os.environ["PYTHONPATH"] = os.pathsep.join(map(tree.redirected, path.split(os.pathsep)))
    sys.path_hooks.insert(0, tree.finder)
    sys.path_importer_cache.clear()
    subprocess.Popen.__init__ = tree.redirecting(subprocess.Popen.__init__)  # type: ignore[method-assign]
    loader: Any
    for loader in (machinery.SourceFileLoader, machinery.ExtensionFileLoader):
        loader.create_module = tree.guarded(loader.create_module)


class _Redirection:
    """Finds modules in `target` in place of `folder`, but for the packages that are `kept`."""

    def __init__(self, folder: str, target: str, kept: Container[str]) -> None:
        self._own = machinery.FileFinder(folder, (machinery.SourceFileLoader, [".py"]))
        self._target = pkgutil.get_importer(target)
        self._folder, self._kept = target, kept

    def find_spec(self, name: str, target: object = None) -> machinery.ModuleSpec | None:
        finder = self._own if name in self._kept else self._target
        return finder.find_spec(name) if finder else None

    def iter_modules(self, prefix: str = "") -> Iterator[tuple[str, bool]]:
        for module in pkgutil.iter_modules([self._folder], prefix):
            yield module.name, module.ispkg


class _WorkingTree:
    """`others` may lie in it and hold no commit's code, as the suite and the environments do."""

    def __init__(self, root: Path, checkout: Path, others: Iterable[str]) -> None:
        self._root = root
        self._checkout = checkout
        paths = (Path(folder).resolve() for folder in others)
        self._others = [path for path in paths if path.is_relative_to(root)]
        self._part = functools.cache(self._find_part)

    def _find_part(self, folder: Path) -> Path | None:
        """Return a folder's path within the working tree, if it holds the project's code."""
        folder = folder.resolve()
        if not folder.is_relative_to(self._root) or any(map(folder.is_relative_to, self._others)):
            return None
        part = folder.relative_to(self._root)
        return None if "site-packages" in part.parts else part

    def redirected(self, entry: str) -> str:
        part = self._part(Path(entry).absolute())
        return str(self._checkout / part) if part and (self._checkout / part).exists() else entry

    def finder(self, entry: str) -> Any:
        if self.redirected(entry) == entry:
            raise ImportError  # the next hook takes it
        folder = Path(entry).resolve()
        if folder.suffix == ".py":  # runpy asks this of a file that it is about to run
            _refuse(folder.relative_to(self._root))
        if not folder.is_dir():
            raise ImportError
        kept = {path.name for path in self._others if path.parent == folder}
        return _Redirection(entry, self.redirected(entry), kept)

    def guarded(self, create: Callable[..., Any]) -> Callable[..., Any]:
        def create_module(loader: Any, spec: machinery.ModuleSpec) -> Any:
            path = Path(loader.path).absolute()
            if part := self._part(path.parent):
                _refuse(part / path.name)
            return create(loader, spec)

        return create_module

    def redirecting(self, start: Callable[..., None]) -> Callable[..., None]:
        """Have a child process run the commit's program or script, in the commit's folder."""

        def start_child(process: Any, args: Any, *rest: Any, **options: Any) -> None:
            words = list(map(os.fsdecode, args)) if isinstance(args, list | tuple) else []
            for place, word in enumerate(words):
                if os.path.isabs(word) and (place == 0 or word.endswith((".py", ".sh"))):  # noqa: PTH117
                    words[place] = self.redirected(word)
            command = " ".join(words) or os.fsdecode(args)
            if not rest and (
                "python" in command or command.startswith(("./", str(self._checkout)))
            ):
                options["cwd"] = self.redirected(os.fsdecode(options.get("cwd") or Path.cwd()))
            start(process, words or args, *rest, **options)

        return start_child


def _refuse(path: Path) -> NoReturn:
    """An exception could be caught, or pass for a failure that both sides have."""
    print(
        f"\nthe suite loads {path} from the working tree, not from the commit under test;"
        " import it by name, or move it into the suite",
        file=sys.stderr,
        flush=True,
    )
    os._exit(REFUSED)
