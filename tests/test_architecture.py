"""What import-linter cannot say of who may import whom."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"


def imports():
    """Yield each module with everything that it imports at run time."""
    for path in SOURCE.rglob("*.py"):
        tree = ast.parse(path.read_text())
        tree.body = [n for n in tree.body if "TYPE_CHECKING:" not in ast.unparse(n).split("\n")[0]]
        names = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        yield ".".join(path.relative_to(SOURCE).with_suffix("").parts), names


def test_the_adapter_stays_thin():
    files = (SOURCE / "flopwatch/asv_plugin").glob("*.py")
    assert sum(len(path.read_text().splitlines()) for path in files) <= 800


def test_imports_form_no_circle():
    assert list(graphlib.TopologicalSorter(dict(imports())).static_order())


def test_help_and_the_plugin_load_no_heavy_library():
    script = (
        "import sys, flopwatch.cli.main as cli, flopwatch.asv_plugin as plugin;"
        "cli.build_app(); plugin.setup(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "scipy", "matplotlib", "rich", "torch"} & set(loaded)
