"""The search of `asv find`, on a table of what each commit would measure."""

import math

import pytest

from flopwatch.commands.find import Unusable, find
from flopwatch.core.errors import UserError


def found(costs, invert=False):
    def compare(low, commit, high):
        if unusable := [each for each in (commit, low) if costs[each] is None]:
            raise Unusable(unusable[0])
        return {"case": math.log(costs[commit] / costs[low])}

    return find(range(len(costs)), compare, invert=invert)


@pytest.mark.parametrize("culprit", range(1, 9))
def test_the_greatest_step_is_found_in_either_direction(culprit):
    costs = [1.01**n * (2 if n >= culprit else 1) for n in range(9)]
    assert found(costs) == found([1 / cost for cost in costs], invert=True) == culprit


def test_commits_that_cannot_be_measured_are_passed_over():
    assert found([None, 1, 1, None, 1, 2, 2, None]) == 5
    with pytest.raises(UserError, match="Too many commits failed"):
        found([None] * 5)
