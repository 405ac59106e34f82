"""What a change does to the suite itself.

Both sides run the working tree's suite, so a benchmark that the change breaks would fail on both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from flopwatch.core.case import Case
from flopwatch.measure.turns import outcome_alone
from flopwatch.project.installation import Installation
from flopwatch.project.suite import Suite


@dataclass(frozen=True)
class SuiteEdits:
    """`left_out` are the benchmarks that the head adds or edits, and the working tree lacks so."""

    removed: Sequence[Case] = ()
    left_out: Sequence[str] = ()
    suites: tuple[Suite, Suite] | None = field(default=None, repr=False)
    """The base's own and the head's own, if they differ."""

    @classmethod
    def between(cls, base: Installation, head: Installation, *, in_tree: bool) -> "SuiteEdits":
        """`in_tree` says that the head is the working tree."""
        if base.suite_version == head.suite_version:
            return cls()
        old, new = base.own_suite(), head.suite if in_tree else head.own_suite()
        old.spell_like(head.suite)
        new.spell_like(head.suite)
        kept = {case.name for suite in (new, base.suite, head.suite) for case in suite.cases}
        unlisted = new.trouble or head.suite.trouble
        removed = [] if unlisted else [case for case in old.cases if case.name not in kept]
        left_out = new.sources.items() - old.sources.items() - head.suite.sources.items()
        return cls(removed, sorted(name for name, _ in left_out), (old, new))

    def blame(self, cases: Sequence[Case]) -> dict[str, str]:
        """Of cases that fail on both sides, return those that the change answers for, and why."""
        if not (self.suites and cases):
            return {}
        old, new = self.suites
        had, has = ({case.name: case for case in suite.cases} for suite in self.suites)
        edited = {name for name, _ in old.sources.items() ^ new.sources.items()}
        blamed, others = {}, []
        for case in cases:
            if case.name not in had and case.name in has:
                blamed[case.name] = "the change adds this case"
            elif case.benchmark in edited:
                blamed[case.name] = "the change edits this benchmark"
            elif case.name in had:
                others.append(had[case.name])
        side = old.side(others, old)
        working = (case for case in others if outcome_alone(side, case).status != "failed")
        return blamed | {case.name: "the base's own suite has no such failure" for case in working}
