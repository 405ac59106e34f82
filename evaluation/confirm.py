"""Whether `flopwatch regressions --confirm` names the cause of a planted slowdown.

    python -m evaluation.confirm

Each slowdown is extra work in timed benchmarks. A commit brings it for `code`. A variable that
nothing records brings it for `environment`, and for one run only for `noise`.
"""

import json
import os
import shutil

import typer

from evaluation.compare import plain_workspace
from evaluation.workspace import Workspace
from flopwatch.core.git import git
from flopwatch.report.document import Format, Table, show

_CASES = ("loop-0", "sort-0", "crc-0")
_DRAG = "PLANTED_DRAG"
_RANGE = 4
_SUBJECT = """
import os
SCALES = dict.fromkeys({cases}, 1.0)
TURNS = dict.fromkeys({cases}, {turns} + int(os.environ.get("{drag}", 0)))
"""


def _commit(space: Workspace, extra: int = 0) -> str:
    (space.path / "subject.py").write_text(
        _SUBJECT.format(cases=_CASES, turns=100 + extra, drag=_DRAG)
    )
    return space.commit()


def _track(space: Workspace, commit: str) -> None:
    space.run("asv", "run", f"{commit}^!", "-b", "|".join(_CASES))


def _trial(space: Workspace, cause: str, percent: int) -> list[str]:
    commits = [_commit(space, percent * (cause == "code" and i > 0)) for i in range(_RANGE)]
    os.environ[_DRAG] = str(percent * (cause != "code"))
    _track(space, commits[-1])
    os.environ[_DRAG] = str(percent * (cause == "environment"))
    done = space.run("flopwatch", "regressions", "--confirm", "--format=json", statuses=(0, 1))
    del os.environ[_DRAG]

    def described(cause: str, commit: str) -> str:
        place = commits.index(commit) + 1 if commit in commits else 0
        return f"code, commit {place} of {_RANGE}" if cause == "code" else cause

    events = json.loads(done.output)["events"]
    found = [described(e["cause"], e["after"]) for e in events if "Measured" in e["evidence"]]
    return [described(cause, commits[1]), "; ".join(found) or "nothing", f"{done.seconds:.0f} s"]


def main(percent: int = 30) -> None:
    space = plain_workspace()
    space.configure("asv", plugins=[".flopwatch.asv_plugin"])
    for _ in range(3):
        _track(space, start := _commit(space))
    results, saved = space.path / ".asv/results-asv", space.path / ".asv/before"
    shutil.copytree(results, saved)
    rows = []
    for cause in ("code", "environment", "noise"):
        rows.append(_trial(space, cause, percent))
        git(space.path, "reset", "--hard", start)
        shutil.rmtree(results)
        shutil.copytree(saved, results)
    show(Format.TEXT, [Table((f"Planted, {percent}%", "Named", "Time"), rows, right=(2,))], None)


if __name__ == "__main__":
    typer.run(main)
