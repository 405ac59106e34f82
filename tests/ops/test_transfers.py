import numpy as np
import pytest
from hypothesis import example, given
from support.devices import ALL_DEVICES, require_device
from support.ops import EXAMPLES, SHAPES, Subject


@pytest.mark.parametrize("name", ALL_DEVICES)
@pytest.mark.parametrize("kind", ["uint8", "float16", "float32"])
@EXAMPLES
@given(shape=SHAPES)
@example(shape=(1,))
@example(shape=(100_003,))
def test_each_call_really_copies(name, kind, shape):
    subject = Subject(require_device(name, kind))
    source, target = np.zeros(shape, kind), np.zeros(shape, kind)
    first, second = subject.poisoned(shape, source.dtype), subject.poisoned(shape, source.dtype)
    upload = subject.ops.upload(source, first)
    copy = subject.ops.copy(first, second)
    download = subject.ops.download(second, target)
    for seed in range(2):
        values = np.random.default_rng(seed).integers(1, 256, shape).astype(kind)
        source[...] = values
        upload()
        source[...] = 0
        copy()
        download()
        np.testing.assert_array_equal(target, values)
        target[...] = 0
        np.testing.assert_array_equal(subject.read(first), values)
        np.testing.assert_array_equal(subject.read(second), values)
