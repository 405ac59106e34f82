"""Whether the first line of an explanation names the function in which a slowdown was planted."""

import argparse
import json
import random
import re
import statistics
import time
import timeit
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evaluation.compare import plain_workspace
from evaluation.parts import Row, show_rows
from flopwatch.project.explanation import MOST_CASES

_CHANGE = re.compile(r"\[\[(.*?)\|(.*?)\]\]")
_START = """
import functools, operator
import numpy as np
A = np.random.default_rng(0).random(100_000)
M = A[:10_000].reshape(100, 100).copy()
L = [i * 7919 % 2000 for i in range(2000)]
"""
# Around the slowdown is other work, in Python and in NumPy, and an edit that changes no speed.
_END = """
def step(x): return x + 1
def in_python():
    [[total|count]] = 0
    for _ in range({0}):
        [[total|count]] = step([[total|count]])
def in_numpy():
    for _ in range({1}):
        np.sqrt(A[:10_000])
def entry():
    in_python()
    run()
    in_numpy()
"""
_SUITE = """
import importlib
def time_it(kind):
    MODULES[kind].entry()
time_it.params = {0}
MODULES = {{kind: importlib.import_module(f"kinds.{{kind}}") for kind in time_it.params}}
"""


def _side(source: str, side: int) -> str:
    return _CHANGE.sub(lambda found: found[side + 1], source)


def _seconds(source: str, name: str) -> float:
    exec(source, scope := dict[str, Any]())
    return min(timeit.repeat(scope[name], number=3, repeat=9)) / 3


def _padded(source: str, rng: random.Random) -> str:
    """Add as much other work as makes the change one of 12 to 40%, if it is larger than that."""
    probe = [_side(_START + source + _END.format(1000, 10), side) for side in (0, 1)]
    old, new = (_seconds(each, "run") for each in probe)
    other, in_python = max(0, (new - old) / rng.uniform(0.12, 0.4) - old), rng.random()
    loops = 1000 * other * in_python / _seconds(probe[0], "in_python")
    roots = 10 * other * (1 - in_python) / _seconds(probe[0], "in_numpy")
    return _START + source + _END.format(round(loops), round(roots))


def rows(seed: int) -> Iterator[Row]:
    rng, space = random.Random(seed), plain_workspace()
    kinds = tomllib.loads(Path(__file__).with_name("slowdowns.toml").read_text())
    sources = {kind: _padded(source, rng) for kind, source in kinds.items()}
    project = space.path / "pyproject.toml"
    project.write_text(project.read_text().replace("subject.py", "kinds"))
    (space.path / "benchmarks/cases.py").write_text(_SUITE.format(list(kinds)))
    (space.path / "kinds").mkdir()
    commits = []
    for side in (0, 1):
        for kind, source in sources.items():
            (space.path / f"kinds/{kind}.py").write_text(_side(source, side))
        commits.append(space.commit())
    named, seconds = Counter[str](), []
    for first in range(0, len(kinds), MOST_CASES):
        chosen = "|".join(list(kinds)[first : first + MOST_CASES])
        flags = "--format=json", "--threshold=4%", "--budget=30s", "-b", f"'({chosen})'"
        process = space.start("flopwatch", "compare", *commits, *flags)
        decided = [time.perf_counter() for line in process.stderr or () if "slower" in line]
        cases = json.loads(process.communicate()[0])["cases"]
        seconds.append((time.perf_counter() - decided[-1]) / len(decided))
        for case in cases:
            if case["verdict"] != "slower":
                yield case["name"], f"{case['verdict']}, so left out"
                continue
            name = case["why"][0]["function"] if case["why"] else ""
            outcome = "right" if "target" in name else "wrong" if name else "none"
            named[outcome] += 1
            yield case["name"], f"{case['ratio'] - 1:+.0%}: {outcome} {name}"
    yield "First lines", ", ".join(f"{count} {outcome}" for outcome, count in named.most_common())
    yield "From the last verdict to the end, a case", f"{statistics.median(seconds):.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    show_rows(rows(parser.parse_args().seed))


if __name__ == "__main__":
    main()
