import pytest
from support.devices import ALL_DEVICES, require_device
from support.ops import FLOATS, Subject

# A software driver can run the sizes meant for other hardware, and so show that they are right.
OTHER_HARDWARE = ["opencl as gpu", "opencl as avx2", "opencl as neon", "vulkan as gpu"]


def imitate(patch, subject, hardware):
    tuning = subject.ops.tuning
    tiles = tuning.tiles
    if subject.device.library == "vulkan":
        patch.setattr(tuning, "tiles", lambda _: tiles(software=False))
        return
    simd = {"gpu": None, "avx2": 32, "neon": 16}[hardware]
    patch.setattr(tuning, "simd_bytes", lambda _: simd)
    if hardware == "neon":
        patch.setattr(tuning, "tiles", lambda simd, size, _, n: tiles(simd, size, 32 * 1024, n))


@pytest.fixture(scope="module", params=[*ALL_DEVICES, *OTHER_HARDWARE])
def subject(request):
    name, _, hardware = request.param.partition(" as ")
    subject = Subject(require_device(name))
    with pytest.MonkeyPatch.context() as patch:
        subject.is_imitated = bool(hardware)
        if hardware:
            if not subject.device.info.software:
                pytest.skip(f"{name} is not a software driver")
            imitate(patch, subject, hardware)
        yield subject


@pytest.fixture(scope="module", params=FLOATS)
def dtype(request, subject):
    if request.param not in subject.dtypes:
        pytest.skip(f"{subject.device.info.name} has no {request.param}")
    return request.param
