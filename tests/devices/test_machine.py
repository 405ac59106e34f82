import platform

import psutil
import pytest

from flopwatch.core import machine


def control_groups(root, groups, files):
    tree = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{k}": v for k, v in files.items()}
    for name, text in tree.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return root


def test_the_description_agrees_with_psutil():
    found = machine.describe_machine()
    assert found.logical_cores == psutil.cpu_count()
    assert 0 < found.memory <= psutil.virtual_memory().total
    assert found.python == platform.python_version()
    assert found.cpu and found.os


@pytest.mark.parametrize(
    ("groups", "files", "limits"),
    [
        ("0::/", {"memory.max": "1000"}, [1000]),
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "2000"}, [2000]),
        ("4:memory:/docker/x\n3:cpu:/\n0::/", {"memory/memory.limit_in_bytes": "3000"}, [3000]),
        ("0::/a:b", {}, []),
    ],
)
def test_a_limit_on_any_enclosing_group_counts(tmp_path, groups, files, limits):
    assert list(machine.container_limits(control_groups(tmp_path, groups, files))) == limits


@pytest.mark.parametrize(
    ("groups", "files", "quotas"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "150000 100000"}, [1.5]),
        ("3:cpu,cpuacct:/x", {"cpu/cpu.cfs_quota_us": "200", "cpu/cpu.cfs_period_us": "100"}, [2]),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, []),
    ],
)
def test_a_quota_of_cpu_time_is_read_in_cores(tmp_path, groups, files, quotas):
    assert list(machine.container_quotas(control_groups(tmp_path, groups, files))) == quotas


def test_total_memory_honours_the_container(monkeypatch):
    monkeypatch.setattr(machine, "container_limits", lambda: [4096, 2**63])
    assert machine.total_memory.__wrapped__() == 4096
