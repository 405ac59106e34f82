"""The report of a paired comparison: what matters first, and the rest in a line."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import get_args

from flopwatch.core import units
from flopwatch.core.console import notice
from flopwatch.core.direction import better_advice
from flopwatch.core.records import CHANGED
from flopwatch.core.redaction import redactor
from flopwatch.report import hotspots
from flopwatch.report.document import Block, Format, Heading, Table, capped, redacted, show
from flopwatch.stats.paired import LOOKS, TOLERATED
from flopwatch.stats.verdicts import CaseVerdict, Comparison, Verdict

# A comment on GitHub holds 65,536 characters.
_COMMENT_ROWS = 20
_COMMENT_CELL = 150
_COMMENT_REASON = 500
_REASONS = "verdict", "case", "reason"


def show_comparison(comparison: Comparison, form: Format) -> None:
    blocks = list(comparison_blocks(comparison))
    if form is Format.MARKDOWN:  # filtered first, so that no cut leaves a part of a secret
        blocks = list(shortened(list(redacted(blocks, redactor()))))
    show(form, blocks, _as_data(comparison))


def announce(each: CaseVerdict) -> None:
    """Tell of a verdict that matters, as soon as it is reached."""
    if each.has_changed or each.fails_gate:
        change = f" {units.change(each.ratio)}" if each.ratio else ""
        notice(f"{each.verdict}{change}: {each.case.name}")


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    by_verdict: dict[str, list[CaseVerdict]] = defaultdict(list)
    for each in sorted(comparison.cases, key=lambda c: -abs(math.log(c.ratio or 1))):
        by_verdict[each.verdict].append(each)
    counts = (f"{len(by_verdict[v])} {v}" for v in get_args(Verdict) if by_verdict[v])
    doubtful = [each for each in by_verdict["inconclusive"] if each.may_be_slower]
    outcome = (
        "Pass",
        "Fail",
        "No verdict" if doubtful or comparison.left_out else "Nothing was compared",
    )[comparison.status]
    outcome = "Interrupted" if comparison.interrupted else outcome
    yield Heading(f"{outcome}: {', '.join(counts)}")
    head = "the working tree" if comparison.working_tree else comparison.head[:8]
    sides = f"{comparison.base[:8]} to {head} in {comparison.environment}"
    if comparison.environment == "existing":
        sides = f"{comparison.base} to {comparison.head}"
    yield (
        f"From {sides}, "
        f"with a threshold of {100 * comparison.threshold:g}%."
        + " The time budget ran out."
        * comparison.out_of_time
    )
    if comparison.identical:
        yield "Nothing that a benchmark can run differs, so nothing was measured."
    elif untouched := len(by_verdict["untouched"]):
        screened = f"A short screen of {comparison.screened:,} of them found no change."
        rest = screened if comparison.screened else "None was screened."
        yield f"The change does not touch {units.counted(untouched, 'case')}. {rest}"
    if doubtful and not comparison.interrupted:
        yield _advice(comparison, len(doubtful))
    if comparison.left_out:
        yield (
            "The working tree's suite ran, and it lacks the head's form of "
            f"{', '.join(comparison.left_out)}. Check the head out to judge that."
        )[:2000]
    if comparison.libraries:
        changes = (
            f"{name} {old or 'absent'} to {new or 'absent'}"
            for name, (old, new) in comparison.libraries.items()
        )
        yield f"Libraries differ: {', '.join(changes)}."[:2000]
    if broken := by_verdict["failed"] + by_verdict["vanished"]:
        yield _reasons(sorted(broken, key=lambda c: not c.fails_gate))
    accuracy_alone = [each for each in by_verdict["same"] if each.accuracy]
    undecided = [each for each in by_verdict["inconclusive"] if each.pairs]
    undecided.sort(key=lambda each: not each.may_be_slower)
    moved = (by_verdict[verdict] for verdict in CHANGED)
    for group in (*moved, accuracy_alone, undecided):
        if group:
            header = "verdict", "change", "interval", "before", "after", "case"
            yield Table(header, [_row(each) for each in group], right=(1, 3, 4))
            if group[0].verdict == "changed":
                yield better_advice(each.case.benchmark for each in group)[:2000]
            else:
                yield from _why(group)
    if removed := by_verdict["removed"]:
        yield Table(("verdict", "case"), [(each.verdict, each.case.name) for each in removed])
    if untried := sum(not each.pairs for each in by_verdict["inconclusive"]):
        yield f"{units.counted(untried, 'case')} had no pair."
    explained = [*CHANGED, "same", "inconclusive", "new"]
    if comparison.status == 2 and not (doubtful or comparison.left_out):
        explained.append("skipped")
    if noted := [each for verdict in explained for each in by_verdict[verdict] if each.reason]:
        yield _reasons(noted)


def _why(cases: Sequence[CaseVerdict]) -> Iterator[Block]:
    """Cases with the same cause share the lines of the one that has changed most."""
    alike: dict[object, list[CaseVerdict]] = defaultdict(list)
    for each in sorted(cases, key=lambda each: not each.why):
        if each.why:
            alike[each.why[0].file, each.why[0].function].append(each)
        elif each.why_note:
            alike[each.why_note].append(each)
    for first, *others in alike.values():
        names = _cut(first.case.name) + f" and {len(others)} more" * bool(others)
        if first.why:
            yield f"Why {names} {'are' if others else 'is'} {first.verdict}:"
            yield hotspots.table_of(first.why)
        else:
            yield f"No cause is named for {names}: {_cut(first.why_note or '')}."


def _advice(comparison: Comparison, doubtful: int) -> str:
    limit = max(TOLERATED, comparison.threshold)
    text = f"A slowdown of {100 * limit:g}% is not ruled out in {units.counted(doubtful, 'case')}."
    if (seconds := comparison.needed_budget) is None:
        return f"{text} More time would not settle that; a quieter machine or benchmark may."
    budget = f"{math.ceil(seconds / 60)}m" if seconds > 120 else f"{math.ceil(seconds / 5) * 5}s"
    return f"{text} It would take about --budget {budget}."


def _reasons(cases: Sequence[CaseVerdict]) -> Table:
    """One row for all the cases that share a reason, as those of a vanished device do."""
    count = Counter((each.verdict, each.reason) for each in cases)
    rows = []
    for each in cases:
        if others := count.pop((each.verdict, each.reason), 0):
            more = f" and {others - 1} more" if others > 1 else ""
            rows.append((each.verdict, each.case.name + more, each.reason or ""))
    return Table(_REASONS, rows)


def _row(each: CaseVerdict) -> tuple[str, ...]:
    verdict: str = each.verdict
    if each.accuracy:
        verdict += f", and {each.accuracy} ({each.base_error:.1e} to {each.head_error:.1e})"
    interval = ""
    if each.verdict == "inconclusive" and each.pairs < LOOKS[0]:
        interval = f"provisional, from {units.counted(each.pairs, 'pair')}"
    elif each.low is not None and each.high is not None:
        interval = f"{units.change(each.low)} to {units.change(each.high)}"
    before, after = (
        "" if value is None else units.quantity(value, each.case.unit)
        for value in (each.base, each.head)
    )
    change = "" if each.ratio is None else units.change(each.ratio)
    return verdict, change, interval, before, after, each.case.name


def shortened(blocks: Sequence[Block]) -> Iterator[Block]:
    """Cut the tables to what fits in a comment on a pull request."""
    for block in blocks:
        if not isinstance(block, Table):
            yield block
            continue
        # A compiler's message is long, and says what is wrong only near its end.
        reasons = tuple(block.header) == _REASONS
        rows = [
            [*map(_cut, row[:-1]), _cut(row[-1], _COMMENT_REASON if reasons else _COMMENT_CELL)]
            for row in block.rows
        ]
        rest = "And {:,} more, which the text and JSON formats list."
        limit = _COMMENT_ROWS // 2 if reasons else _COMMENT_ROWS
        yield from capped(Table(block.header, rows, block.right), limit, rest)


def _cut(text: str, length: int = _COMMENT_CELL) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _as_data(comparison: Comparison) -> dict[str, object]:
    cases = [
        {"name": each.case.name, **vars(each), "unit": each.case.unit, "accuracy": each.accuracy}
        | {"why": hotspots.as_data(each.why)}
        for each in comparison.cases
    ]
    for case in cases:
        del case["case"]
    return {**vars(comparison), "screened": comparison.screened, "cases": cases}
