import pytest

from flopwatch.core.case import Case, select
from flopwatch.core.errors import UserError

CASES = [
    Case("a.B.time_c", ("'x'", "(1, 2)")),
    Case("a.B.time_c", ("'x'", "10")),
    Case("a.B.time_c", ("'x'", "100")),
    Case("a.time_d", ("'('",)),
    Case("time_e", ("1",)),
    Case("time_e", ("[[1], [2]]",)),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", CASES)
def test_a_pasted_name_selects_that_case_alone(case):
    assert select(CASES, [case.name]) == [case]


def test_a_regular_expression_is_searched_for():
    assert select(CASES, [r"B.time_(c|z)\(.*10"]) == CASES[1:3]
    assert select(CASES, ["a.time_(d|z)", "time_e"]) == CASES[3:]


@pytest.mark.parametrize(("text", "words"), [("time_(", "regular expression"), ("zz", "no case")])
def test_a_useless_filter_is_explained(text, words):
    with pytest.raises(UserError, match=words):
        select(CASES, [text])
