import pytest

from flopwatch.core.errors import Skip
from flopwatch.core.records import DeviceInfo, Work
from flopwatch.worker.limits import admit

DTYPES = ("float16", "float32")
CPU = DeviceInfo("cpu", dtypes=DTYPES)
SOFTWARE = DeviceInfo("software", software=True, dtypes=DTYPES)
INTEGRATED = DeviceInfo("small", gpu=True, integrated=True, dtypes=DTYPES)
GPU = DeviceInfo("gpu", gpu=True, memory=10**8, dtypes=DTYPES)


@pytest.mark.parametrize(
    ("device", "dtype", "side"),
    [
        (CPU, "float32", 4000),
        (SOFTWARE, "float32", 1000),
        (CPU, "float16", 256),
        (INTEGRATED, "float16", 4000),
    ],
)
def test_the_largest_product_without_a_discrete_gpu(device, dtype, side):
    beyond = Work(flops=2 * (side + 1) ** 3)
    admit(device, dtype, Work(flops=2 * side**3), unlimited=False)
    admit(device, dtype, beyond, unlimited=True)
    admit(GPU, dtype, beyond, unlimited=False)
    with pytest.raises(Skip, match="FLOPWATCH_LARGE=1"):
        admit(device, dtype, beyond, unlimited=False)


def test_nothing_lifts_the_limit_on_memory():
    with pytest.raises(Skip, match="the device has 100 MB"):
        admit(GPU, "float32", Work(bytes=10**8), unlimited=True)
