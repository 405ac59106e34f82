"""A paired history on a runner whose speed changes, and `asv run` on suites of other shapes."""

import itertools
import json
import random
import re
import resource
from collections.abc import Iterator, Mapping

from playwright.sync_api import sync_playwright

from evaluation.compare import plain_workspace, plant
from evaluation.parts import Row, run_parts
from evaluation.site import find_chromium
from evaluation.workspace import neighbour

_WORK = {
    "split": "TEXT.split()",
    "zipped": "list(zip(NUMBERS, NUMBERS))",
    "floats": "[n * 0.5 for n in NUMBERS]",
    "md5": "hashlib.md5(BYTES).digest()",
    "cosine": "np.cos(ARRAY)",
    "product": "ARRAY.prod()",
    "counter": "collections.Counter(NUMBERS)",
    "formats": "repr(NUMBERS)",
}
_MODULE = """import collections, hashlib
import numpy as np
NUMBERS, TEXT, BYTES, ARRAY = list(range(100)), "a b c " * 50, bytes(3000), np.ones(1000)
"""
_MANY = """from flopwatch import DeviceBenchmark
class _Copy(DeviceBenchmark):
    params = (["numpy"], ["float32"], list(range(1, 11)))
    rounds, number, repeat = 2, 1, 1
    def setup(self, device, dtype, size): self.a, self.out = self.random(size), self.output(size)
    def reference(self): return self.a
    def time_it(self, *params): self.out[:] = self.a
"""


class History:
    """Each case calls a function of its own, which does its work about a hundred times."""

    def __init__(self) -> None:
        self.space = plain_workspace()
        self.space.configure("asv", plugins=[".flopwatch.asv_plugin"])
        suite = "".join(f"def time_{name}():\n    subject.{name}()\n" for name in _WORK)
        (self.space.path / "benchmarks/cases.py").write_text(f"import subject\n{suite}")
        self.turns = dict.fromkeys(_WORK, 100)
        self._edits = dict.fromkeys(_WORK, 0)

    def add(self, edited: str | None, *, busy: bool) -> str:
        """Commit an edit of one function that costs nothing by itself, and run the commit."""
        if edited:
            self._edits[edited] += 1
        functions = (
            f"def {name}():\n    for _{self._edits[name]} in range({self.turns[name]}):\n"
            f"        {work}\n"
            for name, work in _WORK.items()
        )
        (self.space.path / "subject.py").write_text(_MODULE + "".join(functions))
        commit = self.space.commit()
        with neighbour(busy):
            self.space.run("asv", "run", f"{commit}^!")
        return commit

    def blamed(self) -> set[str]:
        report = self.space.run("flopwatch", "regressions", "--format=json", statuses=(0, 1))
        return {e["after"] for e in json.loads(report.output)["events"] if e["cause"] == "code"}


def slowdowns() -> Iterator[Row]:
    history, rng = History(), random.Random(0)
    history.add(None, busy=False)
    extra: Mapping[int, int] = dict(zip(rng.sample(range(20), 4), (5, 6, 8, 10), strict=True))
    names, planted = rng.sample([*_WORK] * 3, 20), set()
    for index, name in enumerate(names):
        history.turns[name] += round(history.turns[name] * extra.get(index, 0) / 100)
        commit = history.add(name, busy=rng.random() < 0.5)
        planted |= {commit} if index in extra else set()
    blamed = history.blamed()
    found = f"{len(blamed & planted)} of 4 named, and {len(blamed - planted)} others"
    yield "20 commits, 4 of them 5 to 10% slower", found


def creep() -> Iterator[Row]:
    history = History()
    commits = [history.add(None, busy=False)]
    for index in range(10):
        history.turns["floats"] += 1
        commits.append(history.add("floats", busy=index % 2 == 1))
    table = history.space.run("asv", "compare", commits[0], commits[-1]).output
    ratio = re.search(r"([\d.]+) +\| cases.time_floats", table)
    assert ratio
    yield "Ten commits that each add 1%: the code alone", f"{float(ratio[1]) - 1:+.0%}"
    args = "compare", commits[0], commits[-1], "-b", "floats", "--format=json"
    (case,) = json.loads(history.space.run("flopwatch", *args, statuses=(1,)).output)["cases"]
    yield "The first and the last, compared directly", f"{case['ratio'] - 1:+.1%}"


def identical() -> Iterator[Row]:
    history = History()
    commits = [history.add(None, busy=index % 2 == 1) for index in range(21)]
    page_path = history.space.run("flopwatch", "site", "--out=.asv/html").output.strip()
    clean = 0
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page()
        for old, new in itertools.pairwise(commits):
            page.goto("about:blank")
            page.goto(f"file://{page_path}#compare?a={old[:12]}&b={new[:12]}&show=all")
            rows = page.locator("tbody tr", has_text="cases.")
            rows.first.wait_for()
            clean += rows.filter(has_text="alike").count() == len(_WORK)
    yield "Identical commits that the site's Compare shows all alike", f"{clean} of 20"


def plain() -> Iterator[Row]:
    space = plain_workspace()
    space.configure("ours", plugins=[".flopwatch.asv_plugin"])
    space.install(plant(space, 0, planted=())[1])
    ours, stock = (
        space.run("asv", "run", f"--config={c}.conf.json").seconds for c in ("ours", "asv")
    )
    yield "40 plain cases", f"{ours:.1f} s against stock asv's {stock:.1f} s, {stock / ours:.1f}x"


def many() -> Iterator[Row]:
    space = History().space
    (space.path / "subject.py").touch()
    space.install(space.commit())
    seconds = {}
    for count in (1, 100, 1000):  # the first finds the ceilings
        classes = "".join(f"class Copy{i}(_Copy): pass\n" for i in range(count))
        (space.path / "benchmarks/cases.py").write_text(_MANY + classes)
        space.forget()
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        space.run("flopwatch", "track")
        seconds[count] = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    small, large = seconds[100], seconds[1000]
    yield (
        "1,000 and 10,000 cases, CPU time",
        f"{small:.1f} s and {large:.1f} s, {large / small:.1f}x",
    )


def main() -> None:
    run_parts(__doc__, slowdowns, creep, identical, plain, many)


if __name__ == "__main__":
    main()
