"""Time `flopwatch sync` beside plain git on a long history, and kill it in a crowd."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from evaluation.made_history import VALUES_PER_RUN, make_history
from flopwatch.core.console import notice
from flopwatch.core.git import git
from flopwatch.report.document import Format, Table, show
from flopwatch.store.reader import read_history

_SIZES = (1_000, 10_000)
_RUNNERS = 8
_ROUNDS = 10
_AUTHOR = "-c", "user.name=evaluation", "-c", "user.email=evaluation@localhost"

Row = tuple[str, str, str, str]


def _remote(path: Path) -> Path:
    git(path.parent, "init", "-q", "--bare", path.name)
    git(path, "config", "gc.auto", "0")
    return path


def _runner(path: Path, remote: Path) -> Path:
    git(path.parent, "init", "-q", path.name)
    git(path, "config", "gc.auto", "0")
    git(path, "remote", "add", "origin", remote.as_uri())
    (path / "asv.conf.json").write_text(json.dumps({"version": 1, "repo": "."}))
    return path


def _start(runner: Path) -> subprocess.Popen[bytes]:
    variables = {**os.environ, "FLOPWATCH_LOCK": f"{runner}.lock"}  # a machine of its own
    command = [str(Path(sys.executable).with_name("flopwatch")), "sync"]
    return subprocess.Popen(command, cwd=runner, env=variables, stdout=subprocess.DEVNULL)


def _sync(runner: Path) -> float:
    start = time.perf_counter()
    if _start(runner).wait():
        raise SystemExit("flopwatch sync failed")
    return time.perf_counter() - start


def _plain_git(results: Path) -> float:
    """Commit and push the folder as it is. That merges nothing, so it is the floor."""
    start = time.perf_counter()
    git(results, "add", "-A")
    git(results, *_AUTHOR, "commit", "-q", "-m", "results")
    git(results, "push", "-q", "origin", "HEAD")
    return time.perf_counter() - start


class _Runs:
    """Writes copies of one made run of the built-in suite's size, each under a new commit."""

    def __init__(self, root: Path) -> None:
        (self._commit,) = make_history(root, 1, 1, lambda _: np.ones(VALUES_PER_RUN))
        self._files = {path.name: path.read_text() for path in root.glob("results/*/*-*.json*")}
        self._random = random.Random(0)

    def write(self, results: Path, machine: str) -> None:
        commit, entry = self._random.randbytes(20).hex(), self._random.randbytes(4).hex()
        (results / machine).mkdir(parents=True, exist_ok=True)
        for name, text in self._files.items():
            own = text.replace(self._commit, commit).replace("runner-1", machine)
            (results / machine / f"{commit[:8]}{name[8:]}").write_text(
                own.replace('"id":"', f'"id":"{entry}')
            )


def _speed(root: Path, runs: _Runs, size: int) -> list[Row]:
    root.mkdir()
    remote = _remote(root / "ours.git")
    ours, fresh = _runner(root / "ours", remote), _runner(root / "fresh", remote)
    for i in range(size):
        runs.write(ours / "results", f"runner-{i % 4}")
    megabytes = sum(path.stat().st_size for path in ours.glob("results/*/*")) / 1e6
    peer = shutil.copytree(ours / "results", root / "peer", copy_function=os.link)
    _runner(peer, _remote(root / "peer.git"))
    first = _sync(ours), _plain_git(peer)
    later = []
    for _ in range(5):
        runs.write(ours / "results", "runner-0")
        runs.write(peer, "runner-0")
        later.append((_sync(ours), _plain_git(peer)))
    received = _sync(fresh)
    start = time.perf_counter()
    git(root, "clone", "-q", (root / "peer.git").as_uri(), "clone")
    rows = [
        (f"first push of {size:,} result files and logs, {megabytes:,.0f} MB", "", first),
        ("a new runner receives them", "", (received, time.perf_counter() - start)),
        ("one new run, median of 5", "seconds", tuple(np.median(later, axis=0))),
    ]
    shutil.rmtree(root)
    return [(what, target, f"{a:.2f} s", f"{b:.2f} s") for what, target, (a, b) in rows]


def _crowd(root: Path, runs: _Runs) -> Row:
    """In each round all runners sync a new run at once, and one is killed at a random moment."""
    root.mkdir()
    remote, rng = _remote(root / "remote.git"), random.Random(0)
    runners = [_runner(root / f"runner-{i}", remote) for i in range(_RUNNERS)]
    kills = 0
    for _ in range(_ROUNDS):
        for runner in runners:
            runs.write(runner / "results", runner.name)
        processes = [_start(runner) for runner in runners]
        # Once the first is through, the others are somewhere between their fetch and their push.
        while all(process.poll() is None for process in processes):
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.2))
        rng.choice([process for process in processes if process.poll() is None]).kill()
        statuses = [process.wait() for process in processes]
        if not set(statuses) <= {0, -signal.SIGKILL}:
            raise SystemExit("flopwatch sync failed")
        kills += statuses.count(-signal.SIGKILL)
    for runner in (*runners, fresh := _runner(root / "fresh", remote)):
        _sync(runner)
    written = _ROUNDS * _RUNNERS * VALUES_PER_RUN
    lost = written - read_history(fresh / "results").reading.values
    what = f"values lost of {written:,}: {_RUNNERS} runners at once, {kills} kills"
    return what, "0", str(lost), ""


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="flopwatch-") as scratch:
        runs, rows = _Runs(Path(scratch, "made")), []
        for size in _SIZES:
            notice(f"Syncing {size:,} result files")
            rows += _speed(Path(scratch, str(size)), runs, size)
        rows.append(_crowd(Path(scratch, "crowd"), runs))
    show(Format.TEXT, [Table(("", "target", "flopwatch sync", "plain git"), rows, (2, 3))], None)


if __name__ == "__main__":
    main()
