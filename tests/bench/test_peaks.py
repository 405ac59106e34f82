from collections import defaultdict
from types import SimpleNamespace

import pytest

from flopwatch.cases import Case
from flopwatch.measure import peaks
from flopwatch.measure.worker import Failure
from flopwatch.records import CaseResult, Ceilings, DeviceInfo, Work

DEVICE = DeviceInfo("gpu", cache=1000, dtypes=("float32", "float64"))
CASE = Case("a.A.time_a", ("'gpu'", "'float32'", "1"), "gpu")


def after_five_rounds(monkeypatch, work, *answers):
    """The case takes a second. Returns the ceilings, and how often they were measured."""
    monkeypatch.setattr(peaks, "_tries", defaultdict(list))
    asked = []

    def call(request, dtypes, timeout):
        asked.append(dtypes)
        if isinstance(answer := answers[len(asked) - 1], Failure):
            raise answer
        return answer

    for result in [None, *[CaseResult(CASE.name, "ok", value=1.0, work=work)] * 4]:
        found = peaks.with_ceilings(SimpleNamespace(call=call), DEVICE, {CASE: result})
    assert all(dtypes == ["float32"] for dtypes in asked)
    return found.ceilings, len(asked)


def rates(bandwidth, flops):
    return Ceilings(bandwidth, {"float32": flops})


@pytest.mark.parametrize("work", [Work(flops=102), Work(bytes=1000)], ids=["level", "in the cache"])
def test_a_ceiling_that_holds_is_measured_once(monkeypatch, work):
    assert after_five_rounds(monkeypatch, work, rates(50, 100)) == (rates(50, 100), 1)


def test_a_beaten_ceiling_is_measured_again_and_the_best_of_each_is_kept(monkeypatch):
    found = after_five_rounds(monkeypatch, Work(flops=110), rates(50, 100), rates(40, 115))
    assert found == (rates(50, 115), 2)


def test_a_case_never_raises_the_ceiling_itself(monkeypatch):
    found = after_five_rounds(monkeypatch, Work(bytes=2000), *[rates(50, 100)] * 5)
    assert found == (rates(50, 100), 3)


def test_a_failure_keeps_what_was_found(monkeypatch):
    answers = rates(50, 100), Failure("crashed"), Failure("crashed")
    assert after_five_rounds(monkeypatch, Work(flops=110), *answers) == (rates(50, 100), 3)
    assert after_five_rounds(monkeypatch, Work(flops=110), answers[1]) == (Ceilings(), 1)
