"""The computer around the devices. All but `describe_machine` needs only the standard library."""

import ctypes
import functools
import os
import platform
import re
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from flopwatch.core.records import MachineInfo

TORCH_BACKEND = "UV_TORCH_BACKEND"
"""uv's variable for the build of torch, such as `cpu` or `cu126`."""
NO_WHEEL = "flopwatch-no-wheel.json"
"""The file in an environment that says why a pinned library is not there, by its name."""


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def _ask(*command: str) -> str:
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"}
        )
    except OSError:
        return ""
    return done.stdout.strip()


def _sysctl(name: str) -> str:
    return _ask("/usr/sbin/sysctl", "-n", name)


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """Yield the folder of this process's control group and of each one above it."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = root / "sys/fs/cgroup" / (controller if controllers else "")
            own = Path(group.lstrip("/"))
            yield from (mount / folder for folder in (own, *own.parents))


def container_limits(root: Path = Path("/")) -> Iterator[int]:
    """Yield each limit on this process's memory."""
    for folder in _control_groups(root, "memory"):
        limit = _read(folder / "memory.max") or _read(folder / "memory.limit_in_bytes")
        if limit.isdigit():
            yield int(limit)


def container_quotas(root: Path = Path("/")) -> Iterator[float]:
    """Yield each limit on this process's CPU time, in cores."""
    for folder in _control_groups(root, "cpu"):
        first_version = (_read(folder / f"cpu.cfs_{name}_us") for name in ("quota", "period"))
        quota, _, period = (_read(folder / "cpu.max") or " ".join(first_version)).partition(" ")
        if quota.isdigit() and period.isdigit():
            yield int(quota) / int(period)


def allowed_cores() -> frozenset[int]:
    if sys.platform == "darwin":
        return frozenset(range(os.cpu_count() or 1))
    return frozenset(os.sched_getaffinity(0))


def usable_cores(cores: Collection[int]) -> float:
    """Return how many of the cores a process can keep busy."""
    return min([float(len(cores)), *container_quotas()])


def host_identity(cores: Collection[int]) -> tuple[object, ...]:
    """Tell this computer, as a process on `cores` has it, from others that share a home folder.

    Copies of an image share a machine id, and a virtual machine can come back on other hardware.
    """
    # The memory's last digits differ from boot to boot.
    hardware = cpu_model(), os.cpu_count(), round(total_memory() / 2**30)
    host = platform.node(), _read(Path("/etc/machine-id"))
    return *host, *hardware, sorted(cores), usable_cores(cores)


@functools.cache
def total_memory() -> int:
    """Return the bytes of RAM, or the container's limit if that is lower."""
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *container_limits()])


@functools.cache
def cpu_model() -> str:
    if sys.platform == "darwin":
        return _sysctl("machdep.cpu.brand_string") or platform.machine()
    pattern = re.compile(r"^model name\s*: *(.+)", re.IGNORECASE | re.MULTILINE)
    # On ARM the kernel gives only part numbers, which lscpu knows by name.
    found = pattern.search(_read(Path("/proc/cpuinfo"))) or pattern.search(_ask("lscpu"))
    return " ".join(found[1].split()) if found else platform.machine()


@functools.cache
def last_level_caches() -> tuple[int, ...]:
    """Return the bytes in each last-level cache of the cores that this process may use."""
    if sys.platform == "darwin":
        sizes = map(_sysctl, ("hw.l3cachesize", "hw.perflevel0.l2cachesize"))
        return tuple(int(size) for size in sizes if size.isdigit() and int(size))[:1]
    caches = {}
    for core in os.sched_getaffinity(0):
        last = max(Path(f"/sys/devices/system/cpu/cpu{core}/cache").glob("index?"), default=None)
        if last and (kibibytes := _read(last / "size").removesuffix("K")).isdigit():
            caches[_read(last / "shared_cpu_list")] = int(kibibytes) << 10
    return tuple(caches.values())


@functools.cache
def cuda_major() -> int | None:
    """Return the newest major version of CUDA that the NVIDIA driver supports, if there is one."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    version = ctypes.c_int()
    # This one call needs no cuInit, so the process stays safe to fork.
    failed = driver.cuDriverGetVersion(ctypes.byref(version))
    return None if failed else version.value // 1000 or None


def describe_system() -> str:
    if sys.platform == "darwin":
        return f"macOS {platform.mac_ver()[0]}"
    kernel = f"{platform.system()} {platform.release()}"
    with suppress(OSError):
        return f"{platform.freedesktop_os_release()['PRETTY_NAME']}, {kernel}"
    return kernel


def _megahertz() -> float | None:
    import psutil

    # psutil lacks the function on some Macs, and it fails in some virtual machines.
    with suppress(AttributeError, NotImplementedError, OSError, RuntimeError):
        if speed := psutil.cpu_freq():
            # Without a frequency driver there is no maximum, and the current speed jitters.
            return float(speed.max or round(speed.current, -2)) or None
    return None


@functools.cache
def describe_machine() -> MachineInfo:
    import psutil

    return MachineInfo(
        os=describe_system(),
        arch=platform.machine(),
        python=platform.python_version(),
        cpu=cpu_model(),
        logical_cores=os.cpu_count() or 1,
        memory=total_memory(),
        physical_cores=psutil.cpu_count(logical=False),
        megahertz=_megahertz(),
        hosted=os.environ.get("RUNNER_ENVIRONMENT") == "github-hosted",
    )
