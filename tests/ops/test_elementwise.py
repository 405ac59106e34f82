import gc

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.devices import require_device
from support.ops import EXAMPLES, SHAPES, Subject, assert_close, normal

REFERENCES = {"add": np.add, "sub": np.subtract, "mul": np.multiply}


@EXAMPLES
@given(shape=SHAPES)
@example(shape=(1,))
@example(shape=(16_384,))
@example(shape=(1, 7, 137, 199))
def test_arithmetic(subject, dtype, shape):
    a, b = normal(shape, dtype, shape, shape)
    for name, reference in REFERENCES.items():
        exact = reference(a, b, dtype=np.float64)
        assert_close(subject.run(getattr(subject.ops, name), (a, b)), exact, abs(exact), 2)


@EXAMPLES
@given(shape=SHAPES, alpha=st.integers(-99, 99), beta=st.integers(-99, 99))
@example(shape=(40_001,), alpha=50, beta=60)
def test_axpby(subject, dtype, shape, alpha, beta):
    alpha, beta = alpha / 10, beta / 10
    x, y = normal(shape, dtype, shape, shape)
    found = subject.run(lambda x, y, out: subject.ops.axpby(alpha, x, beta, y, out), (x, y))
    left, right = alpha * x.astype(np.float64), beta * y.astype(np.float64)
    assert_close(found, left + right, abs(left) + abs(right), 5)


def test_a_call_keeps_its_inputs_alive(subject):
    a, b = normal(0, "float32", 100_000, 100_000)
    out = subject.poisoned(a.shape, a.dtype)
    call = subject.ops.add(subject.device.upload(a.copy()), subject.device.upload(b.copy()), out)
    gc.collect(0)
    others = [subject.poisoned(a.shape, a.dtype) for _ in range(4)]
    call()
    np.testing.assert_array_equal(subject.read(out), a + b)
    assert all(np.isnan(subject.read(other)).all() for other in others)


@pytest.mark.gpu
def test_vulkan_folds_more_groups_than_an_axis_holds(monkeypatch):
    subject = Subject(require_device("vulkan"))
    # With groups of one invocation, a small array reaches the real limit.
    monkeypatch.setattr(subject.ops, "_GROUP", 1)
    a, b = normal(0, "float32", 4 * 65_535 + 5, 4 * 65_535 + 5)
    np.testing.assert_array_equal(subject.run(subject.ops.sub, (a, b)), a - b)
