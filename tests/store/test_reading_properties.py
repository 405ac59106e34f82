"""Whatever is stored, and however it is arranged, reading loses no value and never crashes."""

import json
import random
import shutil
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st
from support.history import Stored

from flopwatch.report import regressions
from flopwatch.site.build import build_site

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)
finite = st.floats(allow_nan=False, allow_infinity=False)
runs = st.lists(
    st.tuples(
        st.integers(0, 4),
        st.sampled_from(["one", "two"]),
        st.sampled_from(["file", "log", "both"]),
        st.dictionaries(st.sampled_from(["time_a", "time_b", "track_c"]), finite, min_size=1),
    ),
    min_size=1,
    max_size=12,
)
anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters(), max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=5,
)


def write(stored, made):
    for hours, (number, machine, where, values) in enumerate(made, 1):
        if where != "log":
            stored.file(number, values, machine, name=f"{machine}/{hours}.json", hours=hours)
        if where != "file":
            stored.run(number, values, machine=machine, hours=hours)


def contents(stored):
    history = stored.read()
    return [
        (series.runner.machine, series.case.name, history.runs[run].commit, value)
        for series in history.series
        for run, value in series.points[["run", "value"]].tolist()
    ]


def published(stored):
    findings = stored.findings()
    build_site(findings, stored.root / "html")
    list(regressions.blocks(findings))
    return json.loads(json.dumps(regressions.as_data(findings), allow_nan=False))


@seeded
@given(runs, st.integers())
def test_names_order_and_copies_do_not_matter(tmp_path_factory, made, seed):
    # Equal values in one commit's file and log are one measurement, so these are all different.
    made = [(*run[:3], dict.fromkeys(run[3], i + 1.0)) for i, run in enumerate(made)]
    stored = Stored(tmp_path_factory.mktemp("history"))
    write(stored, made)
    before = contents(stored)
    assert Counter(before) == Counter(
        (machine, name, stored.commit(number), value)
        for number, machine, _, values in made
        for name, value in values.items()
    )
    rng = random.Random(seed)
    for path in list(stored.path.glob("*/*")):
        for _ in range(rng.randint(1, 2)):
            shutil.copy(path, stored.path / f"{rng.random()}{path.suffix}")
        path.unlink()
    assert contents(stored) == before


@seeded
@given(runs)
def test_any_finite_values_can_be_published(tmp_path_factory, made):
    stored = Stored(tmp_path_factory.mktemp("history"))
    write(stored, made)
    assert published(stored)["read"]["left_out"] == []


@settings(seeded, max_examples=120)
@given(st.data())
def test_any_change_to_one_file_leaves_the_others_readable(tmp_path_factory, data):
    stored = Stored(tmp_path_factory.mktemp("history"))
    stored.file(0, {"time_good": 1.0})
    stored.listing({"time_a": {"unit": "seconds", "param_names": ["device", "size"], "code": ""}})
    row = [[1.0], [["'numpy'"], ["10"]], "1", 5, [1], [1]]
    paths = [stored.file(1, {"time_a": row}), stored.run(2, {"time_a": 2.0})]
    path = data.draw(st.sampled_from([*paths, stored.path / "benchmarks.json"]))
    content = json.loads(path.read_text())

    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    holder, key = data.draw(st.sampled_from(list(places(content))))
    holder[key] = data.draw(anything)
    path.write_text(json.dumps(content))
    assert published(stored)["read"]["values"] >= 2
    assert stored.values()["time_good"] == [1.0]
