import platform

import psutil
import pytest

from flopwatch import machine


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
    tree = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{k}": v for k, v in files.items()}
    for name, text in tree.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert list(machine.container_limits(tmp_path)) == limits


def test_total_memory_honours_the_container(monkeypatch):
    monkeypatch.setattr(machine, "container_limits", lambda: [4096, 2**63])
    assert machine.total_memory.__wrapped__() == 4096
