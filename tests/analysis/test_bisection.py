"""The reasoning of --confirm, on a table of what each commit would measure."""

import pytest

from flopwatch.analysis.bisection import Bisection, representatives
from flopwatch.core.case import Case
from flopwatch.core.errors import UserError
from flopwatch.stats.verdicts import CaseVerdict, Comparison


@pytest.fixture
def ask(stored):
    def answers(table, ranges=(("0", "7"),), noisy=False):
        """Each case went from 1 to 2 in the history. A None in `table` does not build."""
        stored.files({name: [1.0] * 4 + [2.0] * 4 for name in table})

        def verdict(name, base, head, threshold):
            before, after = table[name][int(base)], table[name][int(head)]
            if after is None:
                raise UserError("cannot build")
            word = (
                "inconclusive" if noisy else "slower" if after / before > 1 + threshold else "same"
            )
            return CaseVerdict(Case(name), word, ratio=after / before, base=before, head=after)

        def measure(base, head, names, threshold):
            cases = tuple(verdict(name, base, head, threshold) for name in names)
            return Comparison(base, head, False, "env", threshold, False, cases)

        bisection = Bisection(measure, lambda a, b: [str(n) for n in range(int(a) + 1, int(b) + 1)])
        found = bisection.answers(representatives(stored.events()[0].shifts), ranges)
        return [(a.cause, a.culprit, [s.series.case.name for s in a.shifts]) for a in found]

    return answers


@pytest.mark.parametrize("culprit", range(1, 8))
def test_bisection_names_the_commit(ask, culprit):
    assert ask({"a": [1] * culprit + [2] * (8 - culprit)}) == [("code", str(culprit), ["a"])]


def test_each_case_gets_its_own_answer(ask):
    table = {"a": [1] * 2 + [2] * 6, "b": [1] * 6 + [2] * 2, "c": [1] * 2 + [2] * 6, "d": [1] * 8}
    assert ask(table) == [("code", "2", ["a", "c"]), ("code", "6", ["b"]), ("noise", None, ["d"])]


def test_a_commit_that_does_not_build_is_passed_over_and_never_blamed(ask):
    assert ask({"a": [1, 1, 1, 1, None, 1, 2, 2]}) == [("code", "6", ["a"])]
    assert ask({"a": [1, 1, 1, 1, None, 2, 2, 2]}) == [("code", None, ["a"])]


def test_a_slope_blames_no_one_commit(ask):
    assert ask({"a": [2 ** (n / 7) for n in range(8)]}) == [("code", None, ["a"])]


def test_a_step_beside_the_stored_range_is_still_found(ask):
    assert ask({"a": [1] * 5 + [2] * 3}, [("3", "4"), ("2", "5")]) == [("code", "5", ["a"])]


def test_an_old_commit_that_is_slow_too_is_the_environment(ask):
    assert (
        ask({"a": [2] * 8}) == ask({"a": [2] * 8}, [("3", "3")]) == [("environment", None, ["a"])]
    )


def test_what_is_too_noisy_gets_no_answer(ask):
    assert ask({"a": [1] * 8}, noisy=True) == []
