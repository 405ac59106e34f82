"""Install the suite's pinned libraries into this Python, but for those with no wheel."""

import sys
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
try:
    install_pins(python, Path("benchmarks/requirements.txt").absolute(), _TIMEOUT)
except util.ProcessError as error:
    sys.exit(f"{error.stdout}{error.stderr}")
