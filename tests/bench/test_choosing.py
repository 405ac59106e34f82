import itertools
from dataclasses import replace

import pytest

from flopwatch.commands.bench import Selection, choose, parse_size
from flopwatch.core.case import ERROR_UNIT, Case
from flopwatch.core.errors import UserError
from flopwatch.report.plot import check_plot_path


def cases(benchmark, dtypes, sizes):
    return [
        Case(benchmark, tuple(map(repr, params)), params[0])
        for params in itertools.product(["numpy", "opencl"], dtypes, sizes)
    ]


SUITE = [
    *cases("a.Add.time_add", ["float32", "float64"], [10, 100]),
    *(
        replace(case, timed=False, unit=ERROR_UNIT)
        for case in cases("a.Add.track_error", ["float32"], [10])
    ),
    *cases("n.Images.time_sub", ["uint8"], [(1, 2, 3, 4)]),
]


def names(**options):
    return [case.name for case in choose(SUITE, Selection(**options))]


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("7", 7),
        ("1e6", 10**6),
        ("2.5E3", 2500),
        ("10_000", 10_000),
        ("9007199254740993", 2**53 + 1),
        ("3,40,221,193", (3, 40, 221, 193)),
        ("(1, 7, 137, 199)", (1, 7, 137, 199)),
        ("3x1e3", (3, 1000)),
    ],
)
def test_sizes(text, size):
    assert repr(parse_size(text)) == repr(size)


@pytest.mark.parametrize(
    "text", ["", "0", "-5", "1.5", "1e-3", "nan", "inf", "big", "1,000,000", "3,,4", "1e400", "²"]
)
def test_bad_sizes(text):
    with pytest.raises(UserError, match="--size"):
        parse_size(text)


def test_options_combine_and_repeat():
    assert names(filters=["Add"], devices=["opencl"], dtypes=["float64"], sizes=[5, 7, 5]) == [
        "a.Add.time_add('opencl', 'float64', 5)",
        "a.Add.time_add('opencl', 'float64', 7)",
    ]


def test_a_shape_goes_only_to_benchmarks_of_shapes():
    assert names(devices=["numpy"], sizes=[(5, 6)]) == [
        "n.Images.time_sub('numpy', 'uint8', (5, 6))"
    ]


def test_a_printed_name_selects_its_case():
    name = "n.Images.time_sub('opencl', 'uint8', (1, 2, 3, 4))"
    assert names(filters=[name]) == [name]


def test_track_error_runs_only_when_no_timed_case_gives_the_error():
    assert not any("track_error" in name for name in names())
    assert len(names(filters=["track_error"])) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"devices": ["numpy", "cuda"]}, "--device cuda: the suite has only numpy, opencl"),
        ({"dtypes": ["int4"]}, "--dtype int4: the suite has only float32, float64, uint8"),
        ({"filters": ["nothing"]}, "no case matches nothing"),
        ({"filters": ["("]}, "regular expression"),
        ({"filters": ["Images"], "dtypes": ["float32"]}, "-b Images has .* dtypes uint8"),
        ({"filters": ["Add"], "sizes": [(2, 3)]}, "sizes such as 10, 100"),
        ({"filters": ["Add"], "sizes": [5, (2, 3)]}, "none of the chosen benchmarks takes a shape"),
    ],
)
def test_an_empty_selection_names_its_cause(options, message):
    with pytest.raises(UserError, match=message):
        names(**options)


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.pdf", ".png or .svg"), ("none/a.png", "no folder"), ("folder.svg", "not a regular file")],
)
def test_bad_plot_paths(tmp_path, name, message):
    (tmp_path / "folder.svg").mkdir()
    with pytest.raises(UserError, match=message):
        check_plot_path(tmp_path / name)
