"""What a change does to the suite itself.

Both sides run the working tree's suite, so a benchmark that the change breaks would fail on both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from flopwatch.core.case import Case
from flopwatch.measure.loop import Loop
from flopwatch.project.installation import Installation
from flopwatch.project.suite import Suite
from flopwatch.worker.plan import QUICK, Plan


@dataclass(frozen=True)
class SuiteEdits:
    """`left_out` are cases that the head adds or edits, and that the working tree lacks so."""

    removed: Sequence[Case] = ()
    left_out: Sequence[Case] = ()
    suites: tuple[Suite, Suite] | None = field(default=None, repr=False)
    """The base's own and the head's own, if they differ."""

    @classmethod
    def between(cls, base: Installation, head: Installation, *, in_tree: bool) -> SuiteEdits:
        """`in_tree` says that the head is the working tree."""
        old, new = base.own_suite(), head.suite if in_tree else head.own_suite()
        old.spell_like(head.suite)
        new.spell_like(head.suite)
        kept = {case.name for suite in (new, base.suite, head.suite) for case in suite.cases}
        unlisted = new.trouble or head.suite.trouble
        removed = [] if unlisted else [case for case in old.cases if case.name not in kept]
        other = dict(new.sources.items() - old.sources.items() - head.suite.sources.items())
        return cls(removed, [case for case in new.cases if case.benchmark in other], (old, new))

    @property
    def edited(self) -> set[str]:
        """The benchmarks that the change adds, edits or deletes."""
        old, new = (suite.sources for suite in self.suites) if self.suites else ({}, {})
        return {name for name, _ in old.items() ^ new.items()}

    def blame(self, failed: Sequence[Case], skipped: Sequence[Case]) -> dict[str, str]:
        """Of cases that neither side runs, return those that the change answers for, and why."""
        if not self.suites:
            return {}
        old = self.suites[0]
        had, has = ({case.name: case for case in suite.cases} for suite in self.suites)
        edited = self.edited
        blamed = {}
        for case in failed:
            if case.name not in had and case.name in has:
                blamed[case.name] = "the change adds this case"
            elif case.benchmark in edited:
                blamed[case.name] = "the change edits this benchmark"
        untried = had.keys() - blamed.keys()
        others = [had[case.name] for case in (*failed, *skipped) if case.name in untried]
        loop = Loop(old.side(others, Plan(QUICK)), others)
        loop.run("Trying the base's own suite")
        for case, result in loop.results().items():
            if result.status == "ok" or (result.status == "skipped" and case in failed):
                blamed[case.name] = "not so with the base's own suite"
        return blamed
