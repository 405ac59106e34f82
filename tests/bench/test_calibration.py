"""When ceilings are measured, shared and forgotten, on scripted devices."""

import contextlib
from dataclasses import replace
from types import SimpleNamespace

import pytest

from flopwatch.core import machine
from flopwatch.core.case import Case
from flopwatch.core.records import CaseResult, Ceilings, DeviceInfo, Work
from flopwatch.devices.hardware import same_hardware
from flopwatch.measure import calibration, ceiling_cache
from flopwatch.measure.connection import Failure
from flopwatch.measure.contention import is_contended

NUMPY = DeviceInfo("numpy", cache=1000, dtypes=("float16", "float32", "float64"))
OPENCL = DeviceInfo("opencl", software=True, dtypes=("float32", "float64"))


def gpu(name, model="NVIDIA H100 80GB HBM3", memory=85_000):
    return DeviceInfo(name, gpu=True, model=model, memory=memory, dtypes=("float32",))


def rates(bandwidth, flops):
    return Ceilings(bandwidth, {"float32": flops})


class Busy(SimpleNamespace):
    """An answer that was measured beside other work."""


class Machine:
    def __init__(self, path):
        self.path, self.day, self.busy = path, 10_000, False

    def command(self, *answers, device=NUMPY, others=(), work=None, dtype="float32"):
        """Five commits with a case that takes a second. Returns the ceilings and the tries."""
        case = Case("a.A.time_a", (repr(device.name), repr(dtype), "1"), device.name)
        asked = []

        def call(request, dtypes, timeout):
            answer = answers[len(asked)]
            asked.append(dtypes)
            if isinstance(answer, Failure):
                raise answer
            self.busy = isinstance(answer, Busy)
            return answer.found if self.busy else answer

        def open_device(name):
            found = {other.name: other for other in (device, *others)}
            return contextlib.nullcontext((worker, found.get(name, DeviceInfo(name, False))))

        worker = SimpleNamespace(call=call, close=lambda: None)
        command = calibration.Calibration(ceiling_cache.CeilingCache(self.path), [0])
        for _ in range(5):
            command.update(
                device, {case: CaseResult(case.name, "ok", value=1.0, work=work)}, open_device
            )
            command.survey(device, [case], "python", open_device)
        return command.describe(device, [case]).ceilings, len(asked)


@pytest.fixture
def host(tmp_path, monkeypatch):
    host = Machine(tmp_path / "ceilings.json")
    monkeypatch.setattr(ceiling_cache, "time", lambda: host.day * 86_400)
    contention = SimpleNamespace(found=lambda: host.busy)
    monkeypatch.setattr(calibration, "Contention", lambda cores: contention)
    return host


@pytest.mark.parametrize("work", [Work(flops=102), Work(bytes=1000)], ids=["level", "in the cache"])
def test_a_ceiling_that_holds_is_measured_once(host, work):
    assert host.command(rates(50, 100), work=work) == (rates(50, 100), 1)


def test_a_beaten_ceiling_is_measured_again_and_the_best_of_each_is_kept(host):
    found = host.command(rates(50, 100), rates(40, 115), work=Work(flops=110))
    assert found == (rates(50, 115), 2)


def test_a_case_never_raises_the_ceiling_itself(host):
    assert host.command(*[rates(50, 100)] * 5, work=Work(bytes=2000)) == (rates(50, 100), 3)


def test_a_failure_keeps_what_was_found(host):
    crash, work = Failure("crashed"), Work(flops=110)
    assert host.command(crash, work=work) == (Ceilings(), 1)
    assert host.command(rates(50, 100), crash, crash, work=work) == (rates(50, 100), 3)


def test_two_commands_settle_it_for_a_week_or_until_a_library_changes(host):
    host.command(rates(50, 100))
    assert host.command(rates(5, 10)) == (rates(50, 100), 1)
    assert host.command() == (rates(50, 100), 0)
    newer = replace(NUMPY, libraries={"numpy": "3"})
    assert host.command(rates(50, 120), device=newer) == (rates(50, 120), 1)
    host.day += 8
    assert host.command(rates(5, 10)) == (rates(50, 120), 1)


def test_a_bandwidth_lapses_and_arithmetic_does_not_and_the_file_stays_small(host):
    host.command(rates(500, 100), rates(500, 200), others=[OPENCL])
    for _ in range(50):
        host.day += 8
        found, _ = host.command(rates(50, 10))
    assert found == rates(50, 200) and host.path.stat().st_size < 10_000


def test_a_first_measurement_beside_other_work_is_tried_again_and_never_kept(host, capsys):
    busy = Busy(found=rates(5, 23))
    assert host.command(*[busy] * 5, others=[OPENCL]) == (Ceilings(), 3)
    assert capsys.readouterr().err.count("Other work") == 1 and not host.path.exists()
    assert host.command(busy, rates(50, 226)) == (rates(50, 226), 2)
    assert host.command(*[Busy(found=rates(5, 230))] * 3)[0] == rates(50, 230)


def test_the_other_devices_on_the_hardware_are_asked_once(host):
    others = [OPENCL, gpu("vulkan")]
    answers = rates(66, 243), Busy(found=rates(5, 50)), rates(57, 534)
    assert host.command(*answers, others=others) == (rates(66, 534), 3)
    assert host.command(rates(66, 243), others=others) == (rates(66, 534), 1)


def test_float16_is_held_to_the_float32_of_a_device_that_lacks_it(host):
    own = Ceilings(66, {"float16": 243, "float32": 243})
    found, _ = host.command(own, rates(57, 534), others=[OPENCL], dtype="float16")
    assert found == Ceilings(66, {"float16": 534})


def test_a_gpu_shares_with_its_own_kind_only(host):
    host.command(rates(50, 100))
    found = host.command(rates(9, 51), rates(8, 62), device=gpu("cupy"), others=[gpu("opencl")])
    assert found == (rates(9, 62), 2)


def test_a_users_device_neither_gives_nor_takes_nor_is_remembered(host):
    mine = replace(NUMPY, name="mine:Device")
    host.command(rates(50, 100))
    assert host.command(rates(999, 1), device=mine, others=[OPENCL]) == (rates(999, 1), 1)
    assert host.command(rates(1, 1), device=mine) == (rates(1, 1), 1)
    assert host.command(rates(50, 100))[0] == rates(50, 100)


@pytest.mark.parametrize("content", [b"", b"\xff{", b"[]", b'{"readings": [{"rate": "x"}]}'])
def test_a_damaged_file_is_replaced(host, content):
    host.path.write_bytes(content)
    assert host.command(rates(50, 100)) == (rates(50, 100), 1)
    assert host.command(rates(5, 10))[0] == rates(50, 100)


def test_a_file_that_cannot_be_written_costs_only_the_memory_of_it(host):
    host.path.touch()
    host.path /= "below a file"
    assert host.command(rates(50, 100)) == (rates(50, 100), 1)


def test_other_cores_hosts_processors_and_quotas_have_other_files(monkeypatch):
    paths = {ceiling_cache.cache_path([0, 1]), ceiling_cache.cache_path([0])}
    for owner, name, value in [
        (machine.platform, "node", "elsewhere"),
        (machine, "cpu_model", "another"),
        (machine, "container_quotas", [0.25]),
    ]:
        monkeypatch.setattr(owner, name, lambda value=value: value)
        paths.add(ceiling_cache.cache_path([0, 1]))
    assert len(paths) == 5


@pytest.mark.parametrize(
    ("first", "second", "memory", "same"),
    [
        ("NVIDIA H100 80GB HBM3", "NVIDIA H100 80GB HBM3", 85_500, True),
        ("NVIDIA H100 80GB HBM3", "NVIDIA H100 80GB HBM3", 10_000, False),
        ("AMD Radeon RX 7900 XTX", "Radeon RX 7900 XTX (RADV NAVI31)", 85_000, True),
        ("Intel(R) Arc(TM) A770 Graphics", "Intel(R) Arc(tm) A770 Graphics (DG2)", 85_000, True),
        ("NVIDIA GeForce RTX 4070", "NVIDIA GeForce RTX 4070 Ti", 85_000, False),
        (None, None, 85_000, False),
    ],
)
def test_a_gpu_is_known_by_its_model_and_memory(first, second, memory, same):
    assert same_hardware(gpu("opencl", first), gpu("vulkan", second, memory)) == same


@pytest.mark.parametrize(
    ("taken", "cores", "usable", "contended"),
    [(0.1, 2, 2, False), (0.6, 2, 2, True), (1, 64, 64, False), (30, 64, 2, False)],
)
def test_other_work_matters_if_it_takes_cores_that_we_could_use(taken, cores, usable, contended):
    assert is_contended(taken, cores, usable) == contended
