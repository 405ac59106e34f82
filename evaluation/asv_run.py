"""`asv run` and `asv compare` with the plugin, beside stock asv on a plain twin of the cases."""

import argparse
import re
import statistics
from collections.abc import Iterator, Sequence

from evaluation.parts import show_rows
from evaluation.workspace import CPU_DEVICES, Workspace, neighbour

_CASES_PER_DEVICE = 30


def arithmetic_under_1_ms(devices: Sequence[str], operation: str = r"\w+") -> str:
    return rf"Arithmetic.time_{operation}\('({'|'.join(devices)})', 'float(32|64)', 10{{1,5}}\)"


def flagged(space: Workspace, base: str, head: str, wanted: Sequence[str]) -> str:
    """Count the marks of `asv compare`, among the cases that both commits have a time for."""
    table = space.run("asv", "compare", base, head).output
    rows = ([cell.strip() for cell in line.split("|")] for line in table.splitlines())
    marks = [row[1] for row in rows if len(row) > 5 and re.fullmatch(r"~?[\d.]+", row[4])]
    return f"{sum(mark in wanted for mark in marks)} of {len(marks)}"


def times(space: Workspace, devices: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Stock asv takes so long that it gets one of the three operations."""
    space.configure("twin", plugins=[], benchmark_dir="evaluation/twin")
    space.install(commit := space.commit())
    cases = _CASES_PER_DEVICE * len(devices)

    def seconds(*flags: str, operation: str = r"\w+", released: bool = False) -> float:
        space.forget()
        args = "run", f"{commit}^!", "-b", arithmetic_under_1_ms(devices, operation), *flags
        return space.run("asv", *args, released=released).seconds

    ours = statistics.median(seconds() for _ in range(5)) / cases
    yield "Time per case", f"{ours:.3f} s"
    stock = "--config=twin.conf.json"
    for name, each in (
        ("the last release", seconds(released=True) / cases),
        ("stock asv", 3 * seconds(stock, operation="add") / cases),
        (
            "its fork server",
            3 * seconds(stock, "--launch-method=forkserver", operation="add") / cases,
        ),
    ):
        yield f"Against {name}", f"{each:.3f} s, {each / ours:.1f}x"


def verdicts(space: Workspace, devices: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each commit has a run of its own, with a busy neighbour for every other one."""
    space.forget()
    steps = [
        ("", space.repeat_operations(10)),
        ("Flagged, identical code", space.commit()),
        ("Flagged, edited and as fast", space.repeat_operations(10, copy=1)),
        ("Flagged, 30% slower, busy", space.repeat_operations(13)),
        ("Flagged, 30% slower, quiet", space.repeat_operations(17)),
    ]
    for index, (title, commit) in enumerate(steps):
        with neighbour(index % 2 == 1):
            done = space.run("asv", "run", f"{commit}^!", "-b", arithmetic_under_1_ms(devices))
        if title:
            marks = ["+"] if "slower" in title else ["+", "-"]
            found = flagged(space, steps[index - 1][1], commit, marks)
            yield title, f"{found}, in {done.seconds:.0f} s"


def main() -> None:
    parts = {"times": times, "verdicts": verdicts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", action="append", help="default: the four that need no GPU")
    parser.add_argument("--only", choices=parts)
    args = parser.parse_args()
    space = Workspace.of_this_project("asv_run")
    names = [args.only] if args.only else parts
    show_rows(row for name in names for row in parts[name](space, args.device or CPU_DEVICES))


if __name__ == "__main__":
    main()
