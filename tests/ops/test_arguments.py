import numpy as np
import pytest
from support.devices import ALL_DEVICES, require_device
from support.ops import Subject, normal

F, BYTE = "float32", "uint8"
SCALES = (0.1, 10, 0.15, 15)
BYTES = [(4, BYTE)] * 3


@pytest.mark.parametrize("name", ALL_DEVICES)
@pytest.mark.parametrize(
    ("operation", "arrays", "scalars", "error", "message"),
    [
        ("add", [(4, F), (1, F), (4, F)], (), ValueError, r"one shape.*float32 \(1,\)"),
        ("sub", [(4, F), (4, F), (5, F)], (), ValueError, "one shape"),
        ("mul", [(4, F), (4, BYTE), (4, F)], (), TypeError, "one dtype.*uint8"),
        ("add", BYTES, (), TypeError, "must be float16 or float32 or float64"),
        ("matmul", [((2, 3), F), ((4, 5), F), ((2, 5), F)], (), ValueError, r"\(k, n\)"),
        ("matmul", [((2, 3), F), ((3, 5), F), ((5, 2), F)], (), ValueError, r"\(m, n\)"),
        ("matmul", [(3, F), (3, F), (1, F)], (), ValueError, r"\(m, k\)"),
        ("gram", [((2, 3), F), ((3, 3), F)], (), ValueError, r"\(m, m\)"),
        ("copy", [(5, F), (4, F)], (), ValueError, "one shape"),
        ("quantized_sub", [(4, F)] * 3, SCALES, TypeError, "must be uint8"),
        ("quantized_sub", BYTES, (0.1, 10, 0.0, 15), ValueError, "scales must be positive"),
        ("quantized_sub", BYTES, (np.nan, 10, 0.1, 15), ValueError, "scales must be positive"),
        ("quantized_sub", BYTES, (0.1, 10, 0.15, 256), ValueError, "zero points"),
    ],
)
def test_bad_arguments_are_refused(name, operation, arrays, scalars, error, message):
    subject = Subject(require_device(name))
    arrays = [subject.device.upload(np.zeros(*array)) for array in arrays]
    with pytest.raises(error, match=message):
        getattr(subject.ops, operation)(*arrays, *scalars)


@pytest.mark.parametrize("name", ALL_DEVICES)
def test_misplaced_arrays_are_refused(name):
    subject = Subject(require_device(name))
    a, b = map(subject.device.upload, normal(0, F, (3, 3), (3, 3)))
    with pytest.raises(ValueError, match="must not be one of the inputs"):
        subject.ops.axpby(5, a, 6, b, b)
    with pytest.raises(ValueError, match="one shape"):
        subject.ops.upload(np.zeros((4, 3), F), a)
    with pytest.raises(TypeError, match="one dtype"):
        subject.ops.download(a, np.zeros((3, 3), BYTE))


def test_empty_arrays_are_refused():
    with pytest.raises(ValueError, match="must not be empty"):
        Subject(require_device("numpy")).ops.add(np.zeros(0), np.zeros(0), np.zeros(0))


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["opencl", "cupy"])
def test_our_kernels_refuse_a_strided_view(name):
    subject = Subject(require_device(name))
    a, b, out = map(subject.device.upload, normal(0, F, (3, 3), (3, 3), (3, 3)))
    with pytest.raises(ValueError, match="C-contiguous"):
        subject.ops.axpby(5, a.T, 6, b, out)


@pytest.mark.parametrize("rows", [1, 7, 131])
def test_nothing_is_written_past_the_output(subject, rows):
    if subject.device.library == "vulkan":
        pytest.skip("a Vulkan array is always a whole buffer")
    ops = subject.ops
    for kind, bind in [
        (F, ops.matmul),
        (F, lambda a, _, out: ops.gram(a, out)),
        (F, lambda a, b, out: ops.axpby(5, a, 6, b, out)),
        (BYTE, lambda *arrays: ops.quantized_sub(*arrays, *SCALES)),
    ]:
        a, b = (subject.device.upload(np.ones((rows, rows), kind)) for _ in range(2))
        whole = subject.device.upload(np.full((rows + 200, rows), 77, kind))
        bind(a, b, whole[:rows])()
        assert ((np.arange(rows + 200) >= rows) == (subject.read(whole) == 77).T).all()
