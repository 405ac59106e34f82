"""The share of the ceiling, and the crossover."""

import pytest

from flopwatch.core.records import Ceilings, DeviceInfo, Work
from flopwatch.devices import DEVICES
from flopwatch.report.colours import device_colour
from flopwatch.report.crossover import crossover
from flopwatch.stats.roofline import Share, share_of_ceiling

DEVICE = DeviceInfo("d", cache=1000, ceilings=Ceilings(1e3, {"float32": 1e4}))


@pytest.mark.parametrize(
    ("work", "dtype", "share"),
    [
        (Work(flops=10_000, bytes=2000), "float32", Share(0.5, "memory", False)),
        (Work(flops=30_000, bytes=1000), "float32", Share(0.75, "arithmetic", True)),
        (Work(flops=10**9, bytes=1000), "uint8", Share(0.25, "memory", True)),
        (Work(), "float32", None),
        (None, "float32", None),
    ],
)
def test_the_ceiling_that_allows_the_longer_time_binds(work, dtype, share):
    assert share_of_ceiling(4.0, work, dtype, DEVICE) == share


def test_no_ceiling_gives_no_share():
    assert share_of_ceiling(1.0, Work(1, 1), "float32", DeviceInfo("d")) is None


def test_a_share_within_the_noise_of_the_ceiling_is_not_above():
    assert [Share(x, "memory", False).above for x in (1.02, 1.04)] == [False, True]


@pytest.mark.parametrize(
    ("times", "text"),
    [
        ([2, 2, 0.5, 0.5], "from 100"),
        ([0.5, 2, 2, 0.5], "from 1,000"),
        ([0.5, 0.5, 0.5, 0.5], "from 1"),
        ([2, 2, 2, 1], "never"),
        ([2, 0.5, 2, 2], "only at 10"),
        ([2, 0.5, 0.5, 2], "only between 10 and 100"),
    ],
)
def test_a_device_wins_from_a_size_only_if_it_keeps_winning(times, text):
    sizes = [1, 10, 100, 1000]
    baseline = dict.fromkeys([*sizes, 10_000], 1.0)
    assert str(crossover(dict(zip(sizes, times, strict=True)), baseline)) == text


def test_no_common_size_gives_no_answer():
    assert crossover({1: 1.0}, {2: 2.0}) is None


def test_each_device_has_a_colour_of_its_own():
    assert len({device_colour(name) for name in (*DEVICES, "mine:Device")}) == len(DEVICES) + 1
