"""The GitHub workflows for a user's repository, from the files that flopwatch's own uses."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from flopwatch.core.bundled import bundled
from flopwatch.core.errors import UserError

ACTION = Path(".github/actions/flopwatch")
SOURCE = ACTION / "requirements.txt"
PYTHONS = ACTION / "python-version"

_SOURCE_TEXT = """\
# Where the runners get flopwatch. It is on no package index, so never write its bare name.
# One line: `flopwatch @ git+https://HOST/OWNER/flopwatch@COMMIT`, or a wheel's address, or the
# path of a wheel that is committed here.
"""


def is_out_of_date(path: Path, current: bytes) -> bool:
    """A file that its owner has edited keeps its edition."""

    def edition(text: bytes) -> int:
        return int(found[1]) if (found := re.search(rb"(?m)^# Edition (\d+)\.", text)) else 1

    return path.is_file() and edition(path.read_bytes()) < edition(current)


def workflow_files(
    folder: Path, requirement: str | None, pythons: Sequence[str]
) -> dict[Path, bytes]:
    """`folder` holds asv's configuration. It and the result are relative to the repository.

    A hosted runner gets one of the project's `pythons`, and last the one that flopwatch runs on.
    """
    own = "{}.{}".format(*sys.version_info)
    listed = [] if own in pythons else [name for name in pythons if re.fullmatch(r"3\.\d+", name)]
    if "${{" in str(folder):
        raise UserError(f"GitHub would take the name of {folder} for an expression; rename it")
    place = json.dumps(folder.as_posix(), ensure_ascii=False)
    files = {
        ACTION / "action.yml": bundled(f"{ACTION}/action.yml").read_bytes(),
        PYTHONS: "".join(f"{name}\n" for name in (*listed[:1], own)).encode(),
        SOURCE: (_SOURCE_TEXT + f"{requirement}\n" * bool(requirement)).encode(),
    }
    for source in sorted(bundled(".github/workflows").glob("flopwatch-*.yml")):
        files[Path(".github/workflows", source.name)] = source.read_bytes().replace(
            b'working-directory: "."', f"working-directory: {place}".encode()
        )
    return files
