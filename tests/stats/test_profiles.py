"""Which places are named, on scripted profiles. A call takes 100 on the base."""

import random

import pytest

from flopwatch.stats.profiles import Frame, Owner, Slice, Use, hotspots

SUITE = Frame("benchmarks/b.py", "time_it", 1, "run()", Owner.SUITE)


def frame(name, text=None, line=1):
    """A capital marks a function that the diff edits."""
    owner = Owner.DIFF if name[0].isupper() else Owner.PROJECT
    return Frame("pkg.py", name, line, text or name, owner)


def profile(stacks, noise=0.01, **rest):
    rng = random.Random(len(stacks))
    stacks = {
        (SUITE, *(map(frame, key.split()) if isinstance(key, str) else key)): seconds
        for key, seconds in stacks.items()
    }
    return [
        Slice({key: value * rng.gauss(1, noise) for key, value in stacks.items()}, **rest)
        for _ in range(12)
    ]


def named(base, head, after=120, **options):
    spots = hotspots(profile(base, **options), profile(head, **options), 100, after)
    return [(spot.function, round(spot.after - spot.before)) for spot in spots]


def test_the_line_that_gained_is_named_with_the_measured_change():
    usual = {(frame("A", "x = 1", 2),): 60, "b": 40}
    head = profile(usual | {(frame("A", "y = copy(x)", 3),): 20})
    (spot,) = hotspots(profile(usual), head, 100, 120)
    assert (spot.file, spot.function, spot.line, spot.in_diff) == ("pkg.py", "A", 3, True)
    assert (spot.before, spot.after) == pytest.approx((60, 80), abs=1.5)
    (back,) = hotspots(head, profile(usual), 120, 100)
    assert back.line == 3 and (back.before, back.after) == pytest.approx((80, 60), abs=1.5)


def test_the_profilers_own_drag_is_taken_out():
    assert named({"a": 150, "b": 150}, {"a": 210, "b": 150}) == [("a", 20)]


def test_an_edited_function_answers_for_what_it_calls():
    base = profile({"A b": 20, "c": 80}, calls={("pkg.py", "b"): 1})
    head = profile({"A b": 40, "c": 80}, calls={("pkg.py", "b"): 2})
    first, second = hotspots(base, head, 100, 120)
    assert (first.function, second.function, second.in_diff) == ("A", "b", False)
    assert (first.calls_before, second.calls_before, second.calls_after) == (None, 1, 2)


def test_a_function_that_uses_a_changed_constant_answers_for_itself():
    stack = frame("A"), frame("b")._replace(owner=Owner.USER)
    assert named({stack: 100}, {stack: 120}) == [("b", 20)]


@pytest.mark.parametrize("text", ["sum(x)", "sum(y)"])
def test_code_that_has_moved_is_no_cause(text):
    base = {(frame("A", "sum(x)"),): 70, "C": 30}
    assert named(base, {(frame("B", text),): 70, "C": 50}) == [("C", 20)]


def test_a_function_is_named_though_more_has_moved_out_of_it():
    base = {(frame("A", "sum(x)"),): 100}
    head = {(frame("A", "h()"), frame("H", "sum(x)")): 100, (frame("A", "new()"),): 20}
    assert named(base, head) == [("A", 20)]


def test_nothing_is_named_unless_the_profiles_account_for_the_change():
    assert named({"a": 50, "b": 50}, {"a": 55, "b": 50}) == []
    assert named({"a": 50, "b": 50}, {"a": 250, "b": 50}) == []
    assert named({"a": 100}, {"a": 115, "b": 0}, noise=0.6) == []
    assert hotspots([], [], 100, 120) == []


def test_an_operator_follows_its_line_and_replaces_the_benchmarks_own():
    add = {"aten::add": Use(1, 90, 8)}
    clone = add | {"aten::clone": Use(1, 18, 1e6)}
    base, head = profile({"A": 100}, uses=add), profile({"A": 120}, uses=clone)
    line, operator = hotspots(base, head, 100, 120)
    assert (line.function, operator.function, operator.file) == ("A", "aten::clone", None)
    assert (operator.calls_before, operator.calls_after, operator.bytes) == (0, 1, 10**6)
    base, head = profile({"": 100}, uses=add), profile({"": 120}, uses=clone)
    assert [spot.function for spot in hotspots(base, head, 100, 120)] == ["aten::clone"]
