from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.devices import require_device
from support.ops import EXAMPLES, Subject, assert_close, normal

from benchmarks.matmul import _precise_dots
from flopwatch_ops import kernels

# Sizes on and beside the edges of vectors, blocks and tiles, and any others.
SIDES = st.sampled_from([1, 15, 16, 17, 63, 64, 65, 126, 127, 128, 129]) | st.integers(1, 150)


def assert_product(found, a, b):
    """The sum has the error of float32 or float64. Only its last rounding is to the dtype."""
    wide = np.promote_types(a.dtype, np.float32)
    a, b = a.astype(np.float64), b.astype(np.float64)
    share = float(np.finfo(wide).eps) / float(np.finfo(found.dtype).eps)
    assert_close(found, a @ b, abs(a @ b) + 16 * share * (abs(a) @ abs(b)), 2)


def skip_slow_compilation(subject, is_spare):
    if is_spare and subject.is_imitated and subject.device.library == "opencl":
        pytest.skip("PoCL takes long to compile other hardware's tiles, and other dtypes show them")


@EXAMPLES
@given(m=SIDES, n=SIDES, k=SIDES)
@example(m=601, n=463, k=21)
@example(m=601, n=468, k=36)
@example(m=2, n=3, k=2051)
def test_matmul(subject, dtype, m, n, k):
    skip_slow_compilation(subject, dtype == "float16")
    a, b = normal((m, n, k), dtype, (m, k), (k, n))
    assert_product(subject.run(subject.ops.matmul, (a, b), (m, n)), a, b)


@EXAMPLES
@given(m=SIDES, k=SIDES)
@example(m=387, k=9)
@example(m=520, k=3)
@example(m=523, k=36)
def test_gram(subject, dtype, m, k):
    skip_slow_compilation(subject, dtype != "float32")
    (a,) = normal((m, k), dtype, (m, k))
    assert_product(subject.run(subject.ops.gram, (a,), (m, m)), a, a.T)


def test_a_long_sum_loses_no_term(subject):
    a = np.random.default_rng(0).integers(0, 4, (3, 70_001)).astype(np.float32)
    np.testing.assert_array_equal(subject.run(subject.ops.matmul, (a, a.T.copy()), (3, 3)), a @ a.T)
    np.testing.assert_array_equal(subject.run(subject.ops.gram, (a,), (3, 3)), a @ a.T)


def test_an_infinity_stays_in_its_row(subject):
    a, b = np.ones((5, 7), np.float32), np.ones((7, 3), np.float32)
    a[2, 6] = a[4, 0] = np.inf
    with np.errstate(invalid="ignore"):
        found = subject.run(subject.ops.matmul, (a, b), (5, 3))
    np.testing.assert_array_equal(found.T, [[7, 7, np.inf, 7, np.inf]] * 3)


@pytest.mark.gpu
def test_vulkan_folds_rows_of_tiles(monkeypatch):
    subject = Subject(require_device("vulkan"))
    monkeypatch.setattr(subject.ops.shaders, "_MOST_GROUPS", 4)
    a, b = normal(0, "float32", (300, 5), (5, 260))
    assert_product(subject.run(subject.ops.matmul, (a, b), (300, 260)), a, b)


@pytest.mark.parametrize("name", ["opencl", "vulkan"])
def test_a_long_product_is_submitted_in_parts_and_timed_whole(monkeypatch, name):
    subject = Subject(device := require_device(name))
    parts, split = [], kernels.submissions
    monkeypatch.setattr(subject.ops.tuning, "most_flops", lambda *_: 2e6)
    monkeypatch.setattr(kernels, "submissions", lambda *a: parts.append(split(*a)) or parts[-1])
    a, b = normal(0, "float32", (520, 20), (20, 390))
    assert_product(subject.run(subject.ops.matmul, (a, b), (520, 390)), a, b)
    assert_product(subject.run(subject.ops.gram, (a,), (520, 520)), a, a.T)
    assert min(map(len, parts)) > 2
    call = subject.ops.gram(device.upload(a), subject.poisoned((520, 520), np.float32))
    assert device.clock(call, 2)() > 0


def test_the_float64_reference_is_more_precise_than_float64():
    a, b = normal(0, "float64", (3, 10_000), (2, 10_000))
    found = _precise_dots(a, b)
    for i, j in np.ndindex(found.shape):
        exact = sum(Fraction(x) * Fraction(y) for x, y in zip(a[i], b[j], strict=True))
        assert abs(Fraction(found[i, j]) - exact) < 1e-17
