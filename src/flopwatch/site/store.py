"""The site's data, as scripts: a page opened from a file may load those, but may not fetch."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

_FILE_BYTES = 200_000


class Store:
    """Packs values into files. The page gets one back with `load(reference)`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = 0
        self._pending: list[bytes] = []
        self._size = 0

    def put(self, value: object) -> str:
        data = msgspec.json.encode(value)
        if self._size + len(data) > _FILE_BYTES:
            self._flush()
        self._pending.append(data)
        self._size += len(data)
        return f"{self._files}/{len(self._pending) - 1}"

    def paged(self, rows: Sequence[object], first: int) -> dict[str, object]:
        """Keep the `first` rows at hand, and the rest behind a reference."""
        rest = self.put(rows[first:]) if len(rows) > first else None
        return {"rows": rows[:first], "total": len(rows), "rest": rest}

    def _flush(self) -> None:
        if self._pending:
            self._write(str(self._files), self._pending)
            self._files += 1
            self._pending, self._size = [], 0

    def finish(self, first_page: object) -> None:
        self._flush()
        self._write("home", [msgspec.json.encode(first_page)])

    def _write(self, name: str, items: list[bytes]) -> None:
        script = b'receive("%s",[%s]);\n' % (name.encode(), b",".join(items))
        (self._folder / f"data-{name}.js").write_bytes(script)


def columns(points: NDArray[np.void]) -> dict[str, bytes]:
    """Lay points out for typed arrays. Base64 is several times quicker to write than decimals."""
    return {
        "keys": points["run"].astype("<i4").tobytes(),
        "values": points["value"].astype("<f8").tobytes(),
        "low": points["low"].astype("<f4").tobytes(),
        "high": points["high"].astype("<f4").tobytes(),
        "single": points["single"].tobytes(),
    }
