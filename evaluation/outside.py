"""`flopwatch compare` on another project's suite, with its own commits undone one at a time.

Each undoing is a commit on top of the clone's HEAD, on no branch. The checkout stays as it is.
"""

import argparse
import json
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluation.parts import Row, show_rows
from evaluation.workspace import AUTHOR, SCRATCH, released_variables
from flopwatch.core.git import git, git_bytes
from flopwatch.project.config import load_project


@dataclass(frozen=True)
class Outcome:
    """`verdicts` has the seconds after which each one was printed."""

    status: int
    seconds: float
    cases: list[dict[str, Any]]
    verdicts: dict[str, float]

    def slower(self, pattern: str = "") -> list[dict[str, Any]]:
        found = (
            c for c in self.cases if c["verdict"] == "slower" and re.search(pattern, c["name"])
        )
        return sorted(found, key=lambda case: -(case["ratio"] or 0))

    def __str__(self) -> str:
        counts = Counter(case["verdict"] for case in self.cases).most_common()
        listed = ", ".join(f"{count} {verdict}" for verdict, count in counts)
        return f"status {self.status} after {self.seconds:.1f} s; {listed}"


class Clone:
    def __init__(self, config: Path, flags: list[str], released: bool) -> None:
        self._project = project = load_project(config)
        assert project.repo
        self._repo, self._flags, self._released = project.repo, flags, released

    def undone(self, commit: str) -> str:
        """The suite and the tests stay as they are."""
        suite = self._project.benchmark_dir.relative_to(self._repo)
        paths = ".", f":!{suite}", ":!*/tests/*", ":!*/testsuite/*", ":!CHANGES", ":!*whats-new*"
        patch = git_bytes(self._repo, "diff", "--binary", commit, f"{commit}^", "--", *paths)
        with tempfile.TemporaryDirectory() as scratch:
            env = {"GIT_INDEX_FILE": f"{scratch}/index", **AUTHOR}
            git(self._repo, "read-tree", "HEAD", env=env)
            git(self._repo, "apply", "--cached", "--3way", stdin=patch, env=env)
            tree = git(self._repo, "write-tree", env=env)
        return git(self._repo, "commit-tree", "-p", "HEAD", "-m", commit, tree, env=AUTHOR)

    def forget_traces(self) -> None:
        for path in self._project.env_dir.glob("*/flopwatch-traces.pickle"):
            path.unlink()

    def build(self, head: str) -> None:
        self.compare(head, "-b", "^$")

    def compare(self, head: str, *flags: str, until: str = "") -> Outcome:
        """Once a case that matches `until` is slower, it is interrupted and gives its report."""
        program = shutil.which("flopwatch", path=Path(sys.executable).parent) or "flopwatch"
        command = [program, "compare", "HEAD", head, "--config", str(self._project.config)]
        start, printed = time.perf_counter(), {}
        SCRATCH.mkdir(parents=True, exist_ok=True)
        report = SCRATCH / f"outside-{head[:8]}.json"  # to look into a miss
        with (
            report.open("w") as output,
            subprocess.Popen(
                [*command, "--format=json", *self._flags, *flags],
                stdout=output,
                stderr=subprocess.PIPE,
                text=True,
                env=released_variables() if self._released else None,
            ) as process,
        ):
            for line in process.stderr or ():
                if line.startswith("slower"):
                    printed[name := line.partition(": ")[2].strip()] = time.perf_counter() - start
                    if until and re.search(until, name):
                        process.send_signal(signal.SIGTERM)
                        until = ""
        cases = json.loads(report.read_text() or "{}").get("cases", [])
        return Outcome(process.returncode, time.perf_counter() - start, cases, printed)


def rows(clone: Clone, changes: list[str], first: bool, stop: bool) -> Iterator[Row]:
    for change in changes:
        commit, _, pattern = change.partition("=")
        clone.build(head := clone.undone(commit))
        if first:
            clone.forget_traces()
        outcome = clone.compare(head, until=pattern if stop else "")
        text = str(outcome)
        if found := outcome.slower(pattern):
            when = min(outcome.verdicts.get(case["name"], outcome.seconds) for case in found)
            why = next((case["why"][0]["function"] for case in found if case.get("why")), "nothing")
            text += (
                f"; {found[0]['name']} {found[0]['ratio']:.2f}x; first after {when:.0f} s; {why}"
            )
        elif pattern:
            ratios = [c["ratio"] or 0 for c in outcome.cases if re.search(pattern, c["name"])]
            text += f"; not found, and the largest estimate is {max(ratios, default=0):.2f}x"
        yield change, text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to flopwatch.")
    parser.add_argument("config", type=Path, help="the clone's asv configuration")
    parser.add_argument("changes", nargs="+", help="COMMIT, or COMMIT=CASES for an optimisation")
    parser.add_argument("--first", action="store_true", help="delete the traces before each")
    parser.add_argument("--stop", action="store_true", help="end each at its first right verdict")
    parser.add_argument("--released", action="store_true", help="run the last release")
    args, flags = parser.parse_known_args()
    show_rows(rows(Clone(args.config, flags, args.released), args.changes, args.first, args.stop))


if __name__ == "__main__":
    main()
