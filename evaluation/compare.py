"""`flopwatch compare` beside `asv continuous`, both with their defaults."""

import argparse
import json
import random
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evaluation.asv_run import arithmetic_under_1_ms
from evaluation.workspace import CPU_DEVICES, ROOT, Workspace, neighbour
from flopwatch.core.console import notice
from flopwatch.report.document import Format, Table, show

KINDS = (
    *("subtract", "divide", "maximum", "log", "tanh", "mean", "rint", "less", "dot", "where"),
    *("argsort", "take", "threaded_syrk", "threaded_cgemm"),
    *("set", "join", "heap", "calls", "pickle", "sha256"),
)
PLANTED = (110, 110, 110, 105, 105, 95, 95, 103, 103, 103, 103, 103)
SIZES = 10, 5, 3, 1
FINE = (101,) * 10
PYPROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "subject"
version = "1"
[tool.hatch.build.targets.wheel]
only-include = ["subject.py"]
"""
DOUBT = "inconclusive, and may be slower"


@dataclass
class Score:
    """`found` and `planted` count by the size of the change, in percent."""

    found: Counter[int] = field(default_factory=Counter)
    planted: Counter[int] = field(default_factory=Counter)
    unchanged: Counter[str] = field(default_factory=Counter)
    alarmed: list[bool] = field(default_factory=list)
    doubtful: list[bool] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    def add(self, verdicts: Mapping[str, str], changes: Mapping[str, int], seconds: float) -> None:
        self.seconds.append(seconds)
        unchanged = Counter(verdicts.get(name, "same") for name in changes if not changes[name])
        self.unchanged += unchanged
        self.alarmed.append(bool(unchanged["slower"] + unchanged["faster"]))
        self.doubtful.append(bool(unchanged[DOUBT]))
        for name, change in changes.items():
            if change:
                self.planted[abs(change)] += 1
                self.found[abs(change)] += verdicts.get(name) == (
                    "slower" if change > 0 else "faster"
                )

    def cells(self) -> list[str]:
        total = self.unchanged.total()
        return [
            *(f"{self.found[n]} of {self.planted[n]}" if self.planted[n] else "" for n in SIZES),
            f"{sum(self.alarmed)} of {len(self.alarmed)}" if total else "",
            f"{(self.unchanged['inconclusive'] + self.unchanged[DOUBT]) / total:.1%}"
            if total
            else "",
            f"{sum(self.doubtful)} of {len(self.doubtful)}" if total else "",
            f"{statistics.median(self.seconds):.0f} s",
        ]


def flopwatch(space: Workspace, *args: str) -> tuple[dict[str, str], float]:
    done = space.run("flopwatch", "compare", *args, "--format=json", statuses=(0, 1, 2))
    (space.path / ".asv").mkdir(exist_ok=True)
    (space.path / ".asv/last.json").write_text(done.output)  # to look into a miss
    cases = json.loads(done.output)["cases"]
    return {c["name"]: DOUBT if c["may_be_slower"] else c["verdict"] for c in cases}, done.seconds


def released(space: Workspace, *args: str) -> tuple[dict[str, str], float]:
    done = space.run("flopwatch", "compare", *args, "--format=json", statuses=(0, 1), released=True)
    return {c["name"]: c["verdict"] for c in json.loads(done.output)["cases"]}, done.seconds


def continuous(space: Workspace, *args: str) -> tuple[dict[str, str], float]:
    done = space.run("asv", "continuous", *args, statuses=(0, 1))
    rows = re.findall(r"^\| ([+-]) .*\| (\S.*?) *\|$", done.output, flags=re.MULTILINE)
    return {name: "slower" if mark == "+" else "faster" for mark, name in rows}, done.seconds


def plain_workspace() -> Workspace:
    space = Workspace("compare", {"benchmarks": ROOT / "evaluation/planted"})
    (space.path / "pyproject.toml").write_text(PYPROJECT)
    ours = json.loads((ROOT / "asv.conf.json").read_text())
    keys = ("version", "repo", "branches", "environment_type", "build_command", "install_command")
    matrix = {"req": {"numpy": [np.__version__]}}
    space.configure("asv", project="subject", matrix=matrix, **{key: ours[key] for key in keys})
    space.run("asv", "machine", "--yes")
    return space


def plant(space: Workspace, seed: int, planted: Sequence[int]) -> tuple[str, str, dict[str, int]]:
    """Commit a base and a head. Return them, with each case's change in percent.

    The head always has an edit that touches every case, or nothing would be measured.
    """
    rng = random.Random(seed)
    kinds = [kind for kind in KINDS if planted != FINE or "threaded" not in kind]
    names = [f"{kind}-{i}" for kind in kinds for i in range(40 // len(KINDS))]
    scales = {name: rng.uniform(1, 2) for name in names}
    base = dict.fromkeys(names, 100)
    head = base | dict(zip(rng.sample(names, len(planted)), planted, strict=True))
    commits = []
    for side, turns in enumerate((base, head)):
        text = f"SCALES = {scales}\nTURNS = {turns}\nSIDE = {side}\n"
        (space.path / "subject.py").write_text(text)
        commits.append(space.commit())
    return commits[0], commits[1], {f"cases.Work.time_it({n!r})": head[n] - 100 for n in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=400)
    parser.add_argument("--planted", type=int, default=5, help="runs with planted changes")
    parser.add_argument("--fine", type=int, default=3, help="runs with changes of 1%%")
    parser.add_argument("--identical", type=int, default=20, help="runs on identical code")
    parser.add_argument("--busy", type=int, default=10, help="of those, with a busy neighbour")
    parser.add_argument("--peer", type=int, default=2, help="runs of each kind for asv continuous")
    parser.add_argument("--builtin", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--budget", help="for the built-in suite, in place of the default")
    parser.add_argument("--device", action="append", help="for the built-in suite")
    parser.add_argument("--released", action="store_true", help="as a further peer")
    args = parser.parse_args()
    scores: dict[tuple[str, str], Score] = defaultdict(Score)

    tools = {"flopwatch": flopwatch, "asv continuous": continuous}
    tools |= {"the last release": released} if args.released else {}

    def both(kind: str, space: Workspace, changes: Mapping[str, int], *words: str) -> None:
        for tool, run in tools.items():
            if run is continuous and any(word.startswith("--budget") for word in words):
                continue
            if run is flopwatch or len(scores[kind, "flopwatch"].seconds) <= args.peer:
                verdicts, seconds = run(space, *words)
                scores[kind, tool].add(verdicts, changes, seconds)
                notice(f"{kind}, {tool}: {scores[kind, tool].cells()} after {seconds:.0f} s")

    kinds = ["planted"] * args.planted + ["identical"] * (args.identical - args.busy)
    kinds += ["identical, busy"] * args.busy + ["fine"] * args.fine
    if kinds:
        space = plain_workspace()
        base, head, _ = plant(space, 0, ())
        for run in tools.values():  # make the environments
            run(space, base, head, "-b", "calls-0")
        for seed, kind in enumerate(kinds, args.seed):
            base, head, changes = plant(
                space, seed, {"planted": PLANTED, "fine": FINE}.get(kind, ())
            )
            finely = ["--threshold=0.5%", f"--budget={len(changes)}s"] * (kind == "fine")
            with neighbour("busy" in kind):
                both(kind, space, changes, base, head, *finely)
    if args.builtin:
        space = Workspace.of_this_project("compare-builtin")
        base = space.repeat_operations(20)
        head = space.repeat_operations(20, mul=22, add=21)
        selection = "-b", arithmetic_under_1_ms(args.device or CPU_DEVICES)
        names, _ = flopwatch(space, base, head, *selection, "--budget=10s")  # makes environments
        size = {"mul": 10, "add": 5, "sub": 0}
        changes = {name: size[name.partition("time_")[2][:3]] for name in names}
        budget = [f"--budget={args.budget}"] if args.budget else []
        both("built-in", space, changes, base, head, *selection, *budget)

    header = ["suite", "tool", *(f"{size}% found" for size in SIZES), "runs with a false alarm"]
    header += ["unchanged, inconclusive", "runs with no verdict", "wall time"]
    rows = [[*key, *score.cells()] for key, score in scores.items()]
    show(Format.TEXT, [Table(header, rows, right=range(2, len(header)))], None)


if __name__ == "__main__":
    main()
