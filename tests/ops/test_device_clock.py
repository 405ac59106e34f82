import numpy as np
import pytest
from support.devices import require_device
from support.ops import Subject


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["opencl", "vulkan"])
def test_every_kernel_leaves_a_reading(name):
    subject = Subject(require_device(name))
    ops, device = subject.ops, subject.device
    a, b, out = (device.upload(np.ones((200, 200), np.float32)) for _ in range(3))
    quantized = (device.upload(np.ones(40_000, np.uint8)) for _ in range(3))
    for call in [
        ops.add(a, b, out),
        ops.axpby(5, a, 6, b, out),
        ops.matmul(a, b, out),
        ops.gram(a, out),
        ops.quantized_sub(*quantized, 0.1, 10, 0.15, 15),
    ]:
        assert device.clock(call, 2)() > 0


def test_opencl_transfers_leave_a_reading():
    subject = Subject(require_device("opencl"))
    ops, device = subject.ops, subject.device
    host = np.ones(100_000, np.float32)
    a, out = device.upload(host), device.upload(host)
    for call in [ops.upload(host, a), ops.copy(a, out), ops.download(out, host)]:
        assert device.clock(call, 2)() > 0
