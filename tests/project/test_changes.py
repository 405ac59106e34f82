"""Which cases a change touches, with real traces of a small package."""

import os
import pickle
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from support.pythons import require_python

import flopwatch
from flopwatch.project.changes import Changes
from flopwatch.worker.tracer import Trace

FILES = {
    "pkg/__init__.py": "from ._version import __version__\nfrom .ops import *",
    "pkg/_version.py": "__version__ = '1'",
    "pkg/sizes.py": "BLOCK = 4\nWIDE = 2 * BLOCK",
    "pkg/kernel.cl": "one",
    "pkg/native.so": "one",
    "pkg/shapes.py": """
        class Point:
            __slots__ = ("x",)
            def move(self):
                self.x = 1
    """,
    "pkg/tuning.py": """
        _known = {}
        def search():
            return 8
        def tuned():
            return _known.get(0) or _known.setdefault(0, search())
    """,
    "pkg/plugin.py": "from . import sizes\nsizes.BLOCK = 8",
    "pkg/choice.py": "from .tuning import search as pick\nif not False:\n    SIDE = 1",
    "pkg/jitted.py": """
        def jit(function):
            return int
        def inlined():
            return 1
        @jit
        def outer():
            return inlined()
        def both():
            return 2
        fast = jit(both)
    """,
    "pkg/ops.py": """
        import pathlib
        from .sizes import WIDE as LANES
        def add(a: int):
            "Add one."
            return a + 1  # nothing more
        def wide():
            return LANES
        def source():
            return (pathlib.Path(__file__).parent / "kernel.cl").read_text()
        class Unused:
            def get(self):
                return 5
    """,
}
SUITE = """
    import subprocess, sys
    def add(): import pkg; pkg.add(1)
    def wide(): import pkg; pkg.wide()
    def move(): from pkg import shapes; shapes.Point().move()
    def compiled(): from pkg import jitted; jitted.outer()
    def interpreted(): from pkg import jitted; jitted.both()
    def fast(): from pkg import jitted; jitted.fast()
    def pick(): from pkg import choice; getattr(choice, "kcip"[::-1])()
    def child(): subprocess.run(["true"])
    def source(): import pkg; pkg.source()
    def python(): subprocess.run([sys.executable, "-c", "import pkg; pkg.add(1)"], cwd=sys.path[0])
    def tuned(): from pkg import tuning; tuning.tuned()
    def tuned_again(): tuned()
"""
TRACING = """
import pickle, sys
from flopwatch.worker.tracer import Scope, Tracer
root = sys.argv[1]
sys.path[:0] = [f"{root}/site", f"{root}/suite"]
import cases
tracer = Tracer(Scope(f"{root}/", (f"{root}/site/",), f"{root}/suite/"))
functions = {name: each for name, each in vars(cases).items() if callable(each)}
pickle.dump({name: tracer.trace(each, name) for name, each in functions.items()}, sys.stdout.buffer)
"""
LATER = "pick source python tuned tuned_again"  # what an import ran counts for these too
EVERY = "python add wide move compiled interpreted fast pick source tuned tuned_again"


def install(folder, files):
    for name, text in files.items():
        for path in (folder / "site" / name, folder / "checkout" / name):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text))


@pytest.fixture(scope="module", params=["3.11", None])  # they are traced differently
def traced(request, tmp_path_factory):
    python = require_python(request.param) if request.param else sys.executable
    env = {**os.environ, "PYTHONPATH": str(Path(flopwatch.__path__[0], ".."))}
    old = tmp_path_factory.mktemp("old")
    install(old, FILES)
    (old / "suite").mkdir()
    (old / "suite/cases.py").write_text(textwrap.dedent(SUITE))
    return old, pickle.loads(subprocess.check_output([python, "-c", TRACING, old], env=env))


@pytest.mark.parametrize(
    ("name", "before", "after", "expected"),
    [
        ("pkg/ops.py", "Add one.", "Adds.", None),
        ("pkg/ops.py", "# nothing more", "", None),
        ("pkg/ops.py", "a: int", "a: float", None),
        ("pkg/ops.py", "import pathlib", "import pathlib; from typing import Any, Self", None),
        ("pkg/sizes.py", "BLOCK = 4", "BLOCK: int = 4; T = typing.TypeVar('T')", None),
        ("pkg/sizes.py", "WIDE =", "@overload\ndef f(): ...\nWIDE =", None),
        ("pkg/sizes.py", "WIDE =", "if TYPE_CHECKING: import os\nWIDE =", None),
        ("pkg/sizes.py", "BLOCK = 4", "BLOCK = 4; DIGITS = re.compile('[0-9]')", "python"),
        ("pkg/sizes.py", "BLOCK = 4", "BLOCK = 4; DIGITS = frozenset(register())", EVERY),
        ("pkg/sizes.py", "WIDE =", "@overload\ndef f(): return 1\nWIDE =", EVERY),
        (
            "pkg/ops.py",
            "class Unused:",
            "class Unused:\n            def move(s): pass",
            "add move wide source python",
        ),
        ("pkg/_version.py", "1", "2", None),
        ("pkg/ops.py", "import pathlib", "import pathlib; import os", "python"),
        ("pkg/ops.py", "class Unused:", "def fresh(): pass\n        class Unused:", ""),
        ("pkg/ops.py", "def get(self)", "def get(self, other=None)", ""),
        ("pkg/ops.py", "def wide()", "def wide(other=1)", "wide"),
        ("pkg/ops.py", "import pathlib", "import pathlib; import numpy", "add wide source python"),
        (
            "pkg/shapes.py",
            "def move(",
            "def __setattr__(self): pass\n            def move(",
            "move",
        ),
        ("pkg/sizes.py", "BLOCK = 4", "BLOCK = 4; from . import plugin", EVERY),
        ("pkg/sizes.py", "BLOCK = 4", "BLOCK = 4; import pkg.plugin", EVERY),
        (
            "pkg/ops.py",
            "import pathlib",
            "import pathlib; from . import shapes",
            "add move wide source python",
        ),
        ("README.md", "", "words", None),
        ("tests/test_ops.py", "", "x = 1", None),
        ("pkg/ops.py", "return 5", "return 6", ""),
        ("pkg/ops.py", "a + 1", "a + 2", "add python"),
        ("pkg/shapes.py", '("x",)', '("x", "y")', "move"),
        ("pkg/sizes.py", "= 4", "= 8", "wide python"),
        ("pkg/jitted.py", "return 1", "return 2", "compiled"),
        ("pkg/kernel.cl", "one", "two", "source"),
        ("pkg/tuning.py", "return 8", "return 9", "pick tuned tuned_again"),
        ("pkg/jitted.py", "return 2", "return 3", "compiled interpreted fast " + LATER),
        ("pkg/choice.py", "search as", "tuned as", "pick"),
        ("pkg/jitted.py", "@jit", "", "compiled interpreted fast " + LATER),
        ("pkg/sizes.py", "= 4", "= int(4)", EVERY),
        (".cargo/config.toml", "", "opt-level = 1", EVERY),
        ("pkg/sizes.py", "BLOCK = 4", "BLOCK = 4; print()", EVERY),
        ("pkg/native.so", "one", "two", EVERY),
        ("pkg/ops.py", "a + 1", "a +", EVERY),
    ],
)
def test_a_change_touches_the_cases_that_meet_it(traced, tmp_path, name, before, after, expected):
    old, traces = traced
    install(tmp_path, FILES | {name: FILES.get(name, "").replace(before, after)})
    installed = [f"site/{each}" for each in FILES]
    committed = [name] * ("_version" not in name)
    changes = Changes(old, tmp_path, installed, "checkout", committed)
    assert bool(changes) == (expected is not None)
    if changes:
        reaches = changes.reaches(traces, [old / "suite/cases.py"])
        assert {case for case, reach in reaches.items() if reach} == {*expected.split(), "child"}


def test_a_binary_that_differs_with_no_change_in_its_sources_is_the_same(traced, tmp_path):
    install(tmp_path, FILES | {"pkg/native.so": "built later"})
    assert not Changes(traced[0], tmp_path, ["site/pkg/native.so"], "checkout", ["README.md"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from a import f\nfrom b import f", "from b import f\nfrom a import f"),
        ("from a import f", "lazy from a import f"),
        ("lazy import a", "import a"),
        ("lazy from typing import Any", "from typing import Any"),
        ("def f(): pass\nfrom a import f", "from a import f\ndef f(): pass"),
        ("import cython\ndef f():\n    i: cython.int = 1", "import cython\ndef f():\n    i = 1"),
    ],
)
def test_the_order_of_bindings_laziness_and_cythons_types_are_code(tmp_path, before, after):
    install(tmp_path / "old", {"m.py": before})
    install(tmp_path / "new", {"m.py": after})
    assert Changes(tmp_path / "old", tmp_path / "new", ["site/m.py"], "checkout", ["m.py"])


@pytest.mark.parametrize("lines", [("import plugin", ""), ("lazy import plugin", "import plugin")])
def test_an_import_for_its_effect_touches_all_that_load_the_importer(tmp_path, lines):
    for side, line in zip(("old", "new"), lines, strict=True):
        install(tmp_path / side, {"m.py": line, "plugin.py": "import core\ncore.N = 2"})
    installed = ["site/m.py", "site/plugin.py"]
    changes = Changes(tmp_path / "old", tmp_path / "new", installed, "checkout", ["m.py"])
    runs = frozenset({"site/core.py:work"})
    traces = {
        "loads": Trace(runs, frozenset({*installed, "site/core.py"})),
        "apart": Trace(runs, frozenset({"site/core.py"})),
    }
    assert [case for case, reach in changes.reaches(traces, []).items() if reach] == ["loads"]
