"""Install the suite's pinned libraries and Numba into this Python, but for those with no wheel."""

import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from asv import util

from flopwatch.project.pins import install_pins

_TIMEOUT = 3600

python = SimpleNamespace(
    _path=sys.prefix,
    _project="flopwatch",
    python="{}.{}".format(*sys.version_info),
    build_env_vars={},
    run=lambda args, **options: util.check_output([sys.executable, *args], **options),
)
with tempfile.TemporaryDirectory() as folder:
    pins = Path(folder, "requirements.txt")
    pins.write_text(f"{Path('benchmarks/requirements.txt').read_text()}numba>=0.61\n")
    try:
        install_pins(python, pins, _TIMEOUT)
    except util.ProcessError as error:
        sys.exit(f"{error.stdout}{error.stderr}")
