"""`asv run` and `asv compare` with the plugin, beside stock asv on a plain twin of the cases."""

import argparse
import itertools
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from evaluation.workspace import CPU_DEVICES, Workspace
from flopwatch.core.console import notice
from flopwatch.report.document import Format, Table, show


@dataclass(frozen=True)
class Peer:
    config: str
    flags: tuple[str, ...] = ()


PEERS = {
    "flopwatch": Peer("asv"),
    "forkserver": Peer("twin", ("--launch-method", "forkserver")),
    "stock": Peer("spawn"),
}


def arithmetic_under_1_ms(devices: Sequence[str]) -> str:
    return rf"Arithmetic.time_\w+\('({'|'.join(devices)})', 'float(32|64)', 10{{1,5}}\)"


def flags(workspace: Workspace, peer: Peer, base: str, head: str) -> list[str]:
    """Return `asv compare`'s mark for each case that both commits have a time for."""
    table = workspace.run("asv", "compare", base, head, f"--config={peer.config}.conf.json").output
    rows = ([cell.strip() for cell in line.split("|")] for line in table.splitlines())
    return [row[1] for row in rows if len(row) > 5 and re.fullmatch(r"~?[\d.]+", row[4])]


def share(marks: Sequence[str], wanted: Sequence[str]) -> str:
    count = sum(mark in wanted for mark in marks)
    return f"{count / len(marks):.1%} ({count} of {len(marks)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", action="append", help="default: the four that need no GPU")
    parser.add_argument("--peer", action="append", choices=PEERS, help="default: all")
    parser.add_argument("--identical", type=int, default=3, help="identical commits to measure")
    args = parser.parse_args()
    peers = {name: PEERS[name] for name in args.peer or PEERS}
    selection = arithmetic_under_1_ms(args.device or CPU_DEVICES)

    workspace = Workspace.of_this_project("asv_run")
    for name in ("twin", "spawn"):
        workspace.configure(name, plugins=[], benchmark_dir="evaluation/twin")
    same = [workspace.commit() for _ in range(args.identical)]
    planted = [workspace.repeat_operations(calls) for calls in (10, 13)]
    seconds: dict[str, list[float]] = {name: [] for name in peers}
    for commit in same + planted:
        workspace.install(commit)
        for name, peer in peers.items():
            # A new process for each case takes so long that it gets one commit, for its time.
            if name == "stock" and commit != same[0]:
                continue
            config = f"--config={peer.config}.conf.json"
            done = workspace.run("asv", "run", f"{commit}^!", "-b", selection, config, *peer.flags)
            notice(f"{name}: {commit[:8]} in {done.seconds:.0f} s")
            if commit in same:
                seconds[name].append(done.seconds)

    rows = []
    for name, peer in peers.items():
        cases = len(flags(workspace, peer, same[0], same[0]))
        seconds[name] = [statistics.median(seconds[name]) / cases]
        ratio = seconds[name][0] / next(iter(seconds.values()))[0]
        row = [name, str(cases), f"{seconds[name][0]:.3f} s", f"{ratio:.1f}x", "", ""]
        if name != "stock":
            pairs = itertools.combinations(same, 2)
            row[4] = share([m for pair in pairs for m in flags(workspace, peer, *pair)], ["+", "-"])
            row[5] = share(flags(workspace, peer, *planted), ["+"])
        rows.append(row)
    header = ["", "cases", "time per case", "ratio", "flagged, identical", "flagged, 30% slower"]
    rows.append(["target", "100", "", "10x and 2x", "at most 1%", "at least 90%"])
    show(Format.TEXT, [Table(header, rows, right=range(1, 6))], None)


if __name__ == "__main__":
    main()
