"""Merging is a join: order does not matter, merging twice changes nothing, and no value is lost."""

import functools
import itertools
import json
import math

from hypothesis import given, settings
from hypothesis import strategies as st
from support.history import COLUMNS

from flopwatch.core.redaction import Redactor
from flopwatch.store.entries import Removal
from flopwatch.store.merge import Lines, merge_listings, merge_logs
from flopwatch.store.merge_results import StoredResults, merge_results
from flopwatch.store.order import Tombstone

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

NAMES = ["a.time_x", "b|<i>é", "=c"]
VALUES = st.sampled_from([None, math.nan, math.inf, "text", 1.0, 2.0, 3.0, 4.0])


@st.composite
def rows(draw, versions):
    axis = st.lists(st.sampled_from(["1", "2", "10"]), min_size=1, unique=True)
    axes = [draw(axis), draw(axis)]
    count = math.prod(map(len, axes))
    values = draw(st.lists(VALUES, min_size=count, max_size=count))
    calls = [draw(st.sampled_from([1, 9, 9]))] * count
    return [values, axes, draw(st.sampled_from(versions)), draw(st.integers(1, 6)), calls, calls]


def file_of(results, **keys):
    header = {"commit_hash": "c", "env_name": "e", "date": 1, "params": {}, "python": "3"}
    content = {"requirements": {}, "result_columns": COLUMNS, "results": results, "version": 2}
    return json.dumps({**header, **content, **keys}).encode()


def files(versions=("1",)):
    return st.dictionaries(st.sampled_from(NAMES), rows(versions), min_size=1).map(file_of)


def removal(time, benchmarks):
    return Removal(machine="m", environment="e", commit="c", time=time, benchmarks=benchmarks)


REMOVALS = st.lists(
    st.builds(removal, st.integers(1, 7), st.sampled_from([None, (NAMES[0],)])), max_size=2
)


def merge(*copies, removals=()):
    tombstones = list(map(Tombstone, removals))
    return merge_results([StoredResults.parse(data) for data in copies if data], tombstones)


def numbers(data):
    """Read a file as asv would: each finite value, with whether it is sound and when it began."""
    found = {}
    for name, row in json.loads(data or '{"results": {}}')["results"].items():
        values, axes, _, time, calls, _ = [*row, None, None][:6]
        for i, case in enumerate(itertools.product(*axes)):
            if values and isinstance(values[i], float) and math.isfinite(values[i]):
                found[name, case] = calls[i] > 1, time, values[i]
    return found


def values(data):
    return {case: found[2] for case, found in numbers(data).items()}


@seeded
@given(files("12"), files("12"), REMOVALS)
def test_either_side_gets_the_same_bytes_and_a_second_merge_changes_nothing(a, b, removals):
    merged = merge(a, b, removals=removals)
    assert merged == merge(b, a, removals=removals)
    for again in (a, b, merged):
        assert merge(merged, again, removals=removals) == merged


@seeded
@given(st.lists(files(), min_size=3, max_size=3), REMOVALS)
def test_in_any_order_each_case_keeps_its_newest_sound_value_that_was_not_removed(copies, removals):
    best = {}
    for case, found in itertools.chain.from_iterable(numbers(data).items() for data in copies):
        if not any(found[1] < r.time and case[0] in (r.benchmarks or NAMES) for r in removals):
            best[case] = max(found, best.get(case, found))
    for order in itertools.permutations(copies):
        merged = functools.reduce(lambda a, b: merge(a, b, removals=removals), order)
        assert values(merged) == {case: found[2] for case, found in best.items()}


def test_a_new_version_replaces_an_old_one_only_with_a_sound_value():
    old = file_of({"x": [[1.0], [], "old", 1, [9], [9]]})
    for value, calls, wins in [(2.0, 9, True), (2.0, 1, False), (None, 9, False)]:
        new = file_of({"x": [[value], [], "new", 2, [calls], [calls]]})
        assert merge(old, new) == (new if wins else old)


def test_a_malformed_row_stays_but_never_beats_a_good_one():
    huge = [None, [list(range(100))] * 9]
    bad = file_of({"x": "text", "y": [[1.0, 2.0], [], "1", 9], "z": huge})
    good = file_of({"y": [[3.0], [], "1", 1]})
    assert json.loads(merge(bad, good))["results"] == {
        "x": "text",
        "y": [[3.0], [], "1", 1],
        "z": huge,
    }


ENTRIES = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["run", "removal", "from-the-future"]),
        "format": st.integers(1, 2),
        "time": st.integers(0, 3) | st.none(),
        "id": st.text(max_size=2),
    }
).map(
    lambda entry: json.dumps(
        entry | {"id": " ".join(map(str, entry.values()))}, ensure_ascii=False
    ).encode()
)


@seeded
@given(st.lists(st.lists(ENTRIES, max_size=4), min_size=3, max_size=3), st.sampled_from(["", "\r"]))
def test_logs_merge_to_their_union_in_any_order(logs, ending):
    def join(*copies):
        return merge_logs(map(Lines.parse, copies), Redactor({}))

    copies = [b"\xef\xbb\xbf" + f"{ending}\n".encode().join(lines) for lines in logs]
    (merged,) = {functools.reduce(join, order) for order in itertools.permutations(copies)}
    assert sorted(merged.splitlines()) == sorted(set(itertools.chain(*logs)))
    assert join(merged, *copies) == merged


LISTINGS = st.dictionaries(st.sampled_from("abcd"), st.integers(0, 2))


@seeded
@given(LISTINGS, LISTINGS, LISTINGS)
def test_listings_merge_to_their_union_and_a_change_beats_a_stale_copy(ours, theirs, base):
    merged = merge_listings(ours, theirs, base)
    assert merged.keys() == ours.keys() | theirs.keys()
    assert merge_listings(merged, theirs, theirs) == merged
    for key in ours.keys() & theirs.keys() & base.keys():
        if base[key] in (ours[key], theirs[key]):
            assert merged[key] == (theirs if ours[key] == base[key] else ours)[key]
