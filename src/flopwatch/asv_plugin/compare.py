"""The table of `asv compare` and `asv continuous`, with flopwatch's verdicts in asv's form."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import tabulate
from asv import util
from asv.benchmarks import Benchmarks
from asv.commands.compare import unroll_result
from asv.console import log
from asv.results import iter_results_for_machine_and_hash
from asv_runner.console import color_print
from asv_runner.statistics import get_err

from flopwatch.analysis.margins import Gap, stored_gaps
from flopwatch.core.case import benchmark_of
from flopwatch.core.console import notice
from flopwatch.core.direction import Direction, better_advice, better_way
from flopwatch.core.errors import UserError
from flopwatch.core.settings import Project
from flopwatch.project.config import project_of
lazy from flopwatch.asv_plugin.output import as_results
lazy from flopwatch.commands.runner import Measured

Key = tuple[str, str]
"""A case's name, and its environment's."""

_SECTIONS = {
    "Benchmarks that have improved:": "-*",
    "Benchmarks that have stayed the same:": " ",
    "Benchmarks that have got worse:": "+!",
    "Benchmarks that are not comparable:": "x",
}


@dataclass(frozen=True)
class _Value:
    """As in asv, None is a failure and NaN a skip."""

    value: Any = math.nan
    stats: Any = None
    version: str | None = None
    unit: str | None = None

    def __str__(self) -> str:
        error = get_err(self.value, self.stats) if self.stats else None
        return str(util.human_value(self.value, self.unit, err=error))


def _values(results: Any, environment: str, benchmarks: Any) -> Iterator[tuple[Key, _Value]]:
    for key in results.get_all_result_keys():
        params, unit = results.get_result_params(key), benchmarks.get(key, {}).get("unit")
        columns = results.get_result_value(key, params), results.get_result_stats(key, params)
        for name, value, stats in unroll_result(key, params, *columns):
            yield (
                (name, environment),
                _Value(value, stats, results.benchmark_version.get(key), unit),
            )


def print_table(_: object, conf: Any, hash_1: str, hash_2: str, **flags: Any) -> tuple[bool, bool]:
    machine, wanted, benchmarks = flags["machine"], flags["env_names"], Benchmarks.load(conf)
    sides: list[dict[Key, _Value]] = []
    commits = []
    for name in (hash_1, hash_2):
        stored = iter_results_for_machine_and_hash(conf.results_dir, machine, name)
        files = [each for each in stored if wanted is None or each.env_name in wanted]
        sides.append({k: v for each in files for k, v in _values(each, each.env_name, benchmarks)})
        if not sides[-1]:
            raise UserError(f"Did not find results for commit {name}")
        commits.append(files[0].commit_hash)
    project, (old, new) = project_of(conf), sides
    beyond = {k for k in old.keys() & new if _is_beyond(_ratio(old[k], new[k]), flags["factor"])}
    gaps = stored_gaps(project, machine, commits[0], commits[1], beyond)
    names = [(name, flags["commit_names"].get(name)) for name in (hash_1, hash_2)]
    return _print(project, machine, names, old, new, gaps, flags)


def print_measured(
    project: Project,
    before: Sequence[Measured],
    after: Sequence[Measured],
    names: Mapping[str, str | None],
    flags: Mapping[str, Any],
) -> tuple[bool, bool]:
    """The files may hold better values from earlier runs, and this one is to be judged."""

    old, new = (
        {k: v for m in side for k, v in _values(as_results(m), m.run.environment, m.benchmarks)}
        for side in (before, after)
    )
    gaps = {
        (case.name, each.run.environment): Gap.of(case.change)
        for each in after
        for case in each.run.cases
        if case.change
    }
    commits = [(side[0].run.commit, names[side[0].run.commit]) for side in (before, after)]
    return _print(project, after[0].run.machine, commits, old, new, gaps, flags)


def _ratio(old: _Value, new: _Value) -> float:
    if not all(isinstance(each.value, int | float) for each in (old, new)):
        return math.nan
    if not old.value:
        return math.copysign(math.inf, new.value) if new.value else 1.0
    return float(new.value / old.value)


def _is_beyond(ratio: float, factor: float) -> bool:
    return ratio > factor or ratio < 1 / factor


def _judged(
    old: _Value, new: _Value, gap: Gap | None, way: Direction | None, flags: Mapping[str, Any]
) -> tuple[str, float, bool]:
    """Return asv's mark, the ratio, and whether that is large and yet within the noise."""
    ratio = _ratio(old, new)
    if None not in (old.version, new.version) and old.version != new.version:
        return "x", ratio, False
    if (old.value is None) != (new.value is None):
        return "!" if new.value is None else "*", ratio, False
    if math.isnan(ratio):
        return " ", ratio, False
    ratio = gap.ratio if gap and gap.ratio else ratio
    if not _is_beyond(ratio, flags["factor"]):
        return " ", ratio, False
    if flags["use_stats"] and gap and not gap.stands_out(ratio):
        return " ", ratio, True
    rises = ratio > 1 if gap and gap.ratio else new.value > old.value
    return "-" if way == ("higher" if rises else "lower") else "+", ratio, False


def _print(
    project: Project,
    machine: str,
    commits: Sequence[tuple[str, str | None]],
    old: Mapping[Key, _Value],
    new: Mapping[Key, _Value],
    gaps: Mapping[Key, Gap],
    flags: Mapping[str, Any],
) -> tuple[bool, bool]:
    keys = sorted({*old, *new})
    several = len({environment for _, environment in keys}) > 1
    rows, undirected = [], list[str]()
    for key in keys:
        name, environment = key
        a, b = old.get(key, _Value()), new.get(key, _Value())
        way = better_way(name, b.unit or "", project.settings.better)
        mark, ratio, doubtful = _judged(a, b, gaps.get(key), way, flags)
        undirected += [benchmark_of(name)] * (mark == "+" and not way)
        text = "~" * doubtful + f"{ratio:.2f}" if math.isfinite(ratio) else "n/a"
        label = f"{name} [{machine}/{environment}]" if several else name
        rows.append((math.inf if math.isnan(ratio) else ratio, [mark, str(a), str(b), text, label]))
    if flags["sort"] == "ratio":
        rows.sort(key=lambda row: -row[0])
    before, after = (f"[{commit[:8]}] {f'<{name}>' if name else ''}" for commit, name in commits)
    header = "Change", f"Before {before}", f"After {after}", "Ratio", "Benchmark (Parameter)"
    log.flush()
    for title, marks in (_SECTIONS if flags["split"] else {"All benchmarks:": " -*+!x"}).items():
        shown = set(marks) & set("+-!" if flags["only_changed"] else marks)
        if table := [row for _, row in rows if row[0] in shown]:
            if not flags["only_changed"]:
                color_print(f"\n{title}\n")
            print(tabulate.tabulate(table, headers=header, tablefmt="github"))
    if undirected:
        notice(better_advice(undirected))
    found = {row[0] for _, row in rows}
    return bool(found & set("+!")), bool(found & set("-*"))
