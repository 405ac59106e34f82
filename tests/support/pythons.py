"""The older Pythons on which other projects' benchmarks run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def require_python(version):
    """A version manager's entry on the path may be a dead end, so look in its folders too."""
    folders = Path(sys.base_prefix).parent, Path(os.environ.get("PYENV_ROOT", "/"), "versions")
    found = [path for each in folders for path in each.glob(f"{version}*/bin/python{version}")]
    for python in filter(None, [*found, shutil.which(f"python{version}")]):
        if subprocess.run([python, "-c", ""], capture_output=True).returncode == 0:
            return python
    pytest.skip(f"there is no Python {version}")
