from decimal import Decimal

import numpy as np
import pytest

from flopwatch.benchmark.reference import Reference, poison
from flopwatch.benchmark.reference import check as check_all
from flopwatch.core.errors import WrongResult


def check(output, reference):
    return check_all(output, [reference])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "uint8", "int32"])
def test_poison_never_passes(dtype):
    with pytest.raises(WrongResult, match="never written"):
        check(poison(np.empty(5, dtype)), Reference(np.zeros(5)))


def test_one_wrong_entry_among_many_is_found_and_named():
    expected = np.linspace(1, 2, 300_000).reshape(3, -1)
    found = expected.astype(np.float32)
    assert 0 < check(found, Reference(expected)).error < 1e-7
    found[2, 77] *= 1.00001
    with pytest.raises(WrongResult, match=r"entry \[2, 77\]"):
        check(found, Reference(expected))


def test_zeros_do_not_pass_for_tiny_values():
    with pytest.raises(WrongResult):
        check(np.zeros(4, np.float32), Reference(np.full(4, 1e-20)))
    assert check(np.zeros(4, np.float32), Reference(np.zeros(4))).error == 0


def test_a_sample_still_finds_an_entry_that_was_never_written():
    with pytest.raises(WrongResult, match=r"entry \[1\]"):
        check(np.array([1, np.nan]), Reference(np.ones(1), at=np.array([0])))


def test_decimals_show_the_rounding_of_float64():
    error = check(np.array([0.1]), Reference(np.array([Decimal("0.1")]))).error
    assert error == pytest.approx(5.55e-17, rel=0.01, abs=0)


def test_an_output_of_another_size_is_wrong():
    with pytest.raises(WrongResult, match="3 entries"):
        check(np.ones(3), Reference(np.ones(1)))
