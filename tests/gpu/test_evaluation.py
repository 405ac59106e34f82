"""The GPU evaluation's own code, run on whatever OpenCL device is here."""

import pytest
from support.devices import require_device

from evaluation.gpu import Evaluation, Peer
from flopwatch.commands.bench import Selection


@pytest.fixture(scope="module")
def evaluation():
    require_device("opencl")
    return Evaluation(rounds=1)


def test_right_results_are_counted(evaluation):
    _, table = evaluation.correctness(["opencl"], [r"time_copy\(.* 1000\)"])
    assert table.rows == [["opencl", "1", "0", "0", "met"]]


def test_float32_products_are_within_the_bound(evaluation):
    _, table = evaluation.precision(["opencl"], size=64)
    assert [row[-1] for row in table.rows] == ["met", "met"]


def test_a_peer_gets_the_cases_own_call_and_a_disagreement_is_a_miss(evaluation):
    events = []

    def an_hour(call):
        events.append(call())
        return 3600.0

    selection = Selection(["time_add"], dtypes=["float32"], sizes=[1000, 10**15])
    _, table = evaluation.agreement("opencl", Peer("slow", True, an_hour), [selection])
    assert [type(event).__name__ for event in events] == ["Event"]
    assert table.rows[0][1:] == ["3600 s", "-100.0%", "-100.0%", "MISSED"]
    assert table.rows[1][-1].startswith("MISSED: too little memory")
