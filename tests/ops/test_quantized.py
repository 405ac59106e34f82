import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from support.ops import EXAMPLES, SHAPES

ZEROS = st.integers(0, 255)
EVERY_PAIR = tuple(np.mgrid[:256, :256].astype(np.uint8))


def subtract(subject, a, b, *scales):
    return subject.run(lambda *arrays: subject.ops.quantized_sub(*arrays, *scales), (a, b))


def reference(a, b, in_scale, in_zero, out_scale, out_zero):
    levels = np.rint((a.astype(np.float32) - b) * np.float32(in_scale / out_scale))
    return np.clip(levels + out_zero, 0, 255)


@EXAMPLES
@given(in_scale=st.floats(1e-3, 10), in_zero=ZEROS, out_scale=st.floats(1e-3, 10), out_zero=ZEROS)
@example(in_scale=0.1, in_zero=10, out_scale=0.15, out_zero=15)
@example(in_scale=1e20, in_zero=0, out_scale=1.0, out_zero=128)
def test_every_pair_of_bytes(subject, in_scale, in_zero, out_scale, out_zero):
    scales = in_scale, in_zero, out_scale, out_zero
    found = subtract(subject, *EVERY_PAIR, *scales)
    np.testing.assert_array_equal(found, reference(*EVERY_PAIR, *scales))


@EXAMPLES
@given(odd=st.sampled_from([1, 3, 5, 7]), power=st.integers(1, 4), out_zero=ZEROS)
def test_ties_go_to_even_before_the_zero_point_is_added(subject, odd, power, out_zero):
    a, b = EVERY_PAIR
    whole, rest = np.divmod((a.astype(int) - b) * odd, 2**power)
    tie = 2 * rest == 2**power
    assert tie.any()
    expected = np.clip(whole + np.where(tie, whole % 2, 2 * rest > 2**power) + out_zero, 0, 255)
    np.testing.assert_array_equal(subtract(subject, a, b, odd, 3, 2**power, out_zero), expected)


def test_saturation(subject):
    a, b = np.array([[255, 0, 100, 9, 7], [0, 255, 23, 59, 7]], np.uint8)
    assert subtract(subject, a, b, 2.0, 0, 1.0, 100).tolist() == [255, 0, 254, 0, 100]


@EXAMPLES
@given(shape=SHAPES)
@example(shape=(1, 7, 137, 199))
def test_shapes(subject, shape):
    a, b = np.random.default_rng(shape).integers(0, 256, (2, *shape), np.uint8)
    scales = 0.1, 10, 0.2, 15
    np.testing.assert_array_equal(subtract(subject, a, b, *scales), reference(a, b, *scales))
