import pytest

from flopwatch.store.completion import Completion
from flopwatch.store.entries import Confirmation, Removal

ASIDES = {
    "nightly": lambda stored: stored.run(0, {"time_a": 1.0}, purpose="nightly"),
    "removal": lambda stored: stored.note(Removal, 0, benchmarks=("time_b",)),
    "confirmation": lambda stored: stored.note(Confirmation, 0, before="", cases=(), cause="noise"),
}


@pytest.mark.parametrize("aside", ASIDES)
def test_a_commit_that_stock_asv_completed_stays_complete(stored, aside):
    stored.file(0, {"time_a": 1.0})
    found = Completion(ASIDES[aside](stored))
    assert found.commit() == stored.commit(0) and found.is_begun(())
    assert not found.is_provisional()


@pytest.mark.parametrize("aside", ASIDES)
def test_a_run_that_was_cut_short_stays_incomplete(stored, aside):
    stored.file(0, {"time_a": 1.0})
    stored.run(0, {"time_a": 1.0}, hours=1, finished=False)
    found = Completion(ASIDES[aside](stored))
    assert found.commit() is None and found.is_begun(()) and found.is_provisional()


@pytest.mark.parametrize("aside", ["removal", "confirmation"])
def test_a_run_that_was_killed_stays_incomplete(stored, aside):
    stored.file(0, {"time_a": 1.0}).with_suffix(".jsonl").touch()
    found = Completion(ASIDES[aside](stored))
    assert found.commit() is None and found.is_begun(()) and found.is_provisional()


def test_a_line_with_wrong_cases_completes_nothing(stored):
    stored.file(0, {"time_a": 1.0})
    log = stored.run(0, {})
    log.write_text(log.read_text().replace('"cases":[]', '"cases":3'))
    assert Completion(log).commit(["time_a"]) is None


def test_a_pasted_case_name_completes_its_case(stored):
    name = "time_a('x', [1)"
    stored.file(0, {"time_a": 1.0})
    path = stored.run(0, {name: 1.0}, filters=(name,))
    assert Completion(path).commit([name]) == stored.commit(0)
