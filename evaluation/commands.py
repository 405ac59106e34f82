"""The time that each command takes, on a small history or suite and on one ten times larger."""

import json
import statistics
from collections.abc import Iterator

import numpy as np

from evaluation.made_history import make_history
from evaluation.workspace import Workspace
from flopwatch.report.document import Format, Table, show

_COMMITS = (50, 500)


def seconds(space: Workspace, *command: str, repeat: int = 3) -> float:
    return statistics.median(space.run(*command, statuses=(0, 1)).seconds for _ in range(repeat))


def on_history(commits: int) -> Iterator[tuple[str, float]]:
    space = Workspace("commands", {})
    make_history(space.path, 1, commits, lambda _: np.ones(1))
    path = space.path / "asv.conf.json"
    conf = json.loads(path.read_text())
    stock = seconds(space, "asv", "compare", "main~1", "main", repeat=9)
    path.write_text(json.dumps(conf | {"plugins": [".flopwatch.asv_plugin"]}))
    ours = seconds(space, "asv", "compare", "main~1", "main", repeat=9)
    yield "asv compare", ours
    yield "of that, the plugin (target: under 0.2 s)", ours - stock
    yield "flopwatch --help (target: under 0.3 s)", seconds(space, "flopwatch", "--help", repeat=9)
    yield "flopwatch regressions", seconds(space, "flopwatch", "regressions")
    yield "flopwatch site", seconds(space, "flopwatch", "site")
    track = "flopwatch", "track", "-m", "runner-1"
    yield "flopwatch track, only the site to build", seconds(space, *track, repeat=1)
    yield "flopwatch track, nothing new", seconds(space, *track)
    yield "flopwatch init", seconds(space, "flopwatch", "init", repeat=1)


def main() -> None:
    small, large = (dict(on_history(commits)) for commits in _COMMITS)
    rows = [(name, f"{small[name]:.2f} s", f"{large[name]:.2f} s") for name in small]
    space = Workspace("commands", {})
    rows.append(("flopwatch devices", f"{seconds(space, 'flopwatch', 'devices'):.2f} s", ""))
    bench = "flopwatch", "bench", "--device=numpy", "--dtype=float32", "-b", "time_add"
    sizes = ([f"--size={1000 + i}" for i in range(count)] for count in (10, 100))
    times = (f"{seconds(space, *bench, *each, repeat=1):.2f} s" for each in sizes)
    rows.append(("flopwatch bench, 10 and 100 cases", next(times), next(times)))
    header = "command", *(f"{commits} commits" for commits in _COMMITS)
    show(Format.TEXT, [Table(header, rows, right=(1, 2))], None)


if __name__ == "__main__":
    main()
