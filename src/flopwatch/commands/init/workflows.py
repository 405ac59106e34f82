"""The GitHub workflows for a user's repository, from the files that flopwatch's own uses."""

import json
import sys
from pathlib import Path

from flopwatch.core.bundled import bundled
from flopwatch.core.errors import UserError

ACTION = Path(".github/actions/flopwatch")
SOURCE = ACTION / "requirements.txt"

_SOURCE_TEXT = """\
# Where the runners get flopwatch. It is on no package index, so never write its bare name.
# One line: `flopwatch @ git+https://HOST/OWNER/flopwatch@COMMIT`, or a wheel's address, or the
# path of a wheel that is committed here.
"""


def workflow_files(folder: Path, requirement: str | None) -> dict[Path, bytes]:
    """`folder` holds asv's configuration. It and the result are relative to the repository."""
    if "${{" in str(folder):
        raise UserError(f"GitHub would take the name of {folder} for an expression; rename it")
    place = json.dumps(folder.as_posix(), ensure_ascii=False)
    files = {
        ACTION / "action.yml": bundled(f"{ACTION}/action.yml").read_bytes(),
        ACTION / "python-version": "{}.{}\n".format(*sys.version_info).encode(),
        SOURCE: (_SOURCE_TEXT + f"{requirement}\n" * bool(requirement)).encode(),
    }
    for source in sorted(bundled(".github/workflows").glob("flopwatch-*.yml")):
        files[Path(".github/workflows", source.name)] = source.read_bytes().replace(
            b'working-directory: "."', f"working-directory: {place}".encode()
        )
    return files
