"""Write a file so that a kill or a full disk leaves the earlier one whole."""

import os
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    # asv takes every *.json in a machine's folder for a result, so the draft ends otherwise.
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
