"""The cores and memory that this process may use: the machine's, unless a container or a batch job allows less."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# The files of a limit and of its use, and the statistics of cached files, which give way; in cgroups 2 and 1.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ("active_file", "inactive_file")),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")),
)


def available_cores() -> int:
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _control_groups("cpu"):
        for files in (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")):
            with suppress(OSError, ValueError):  # no such file, or "max"
                quota, period = (int(word) for name in files for word in (group / name).read_text().split())
                limits.append(math.ceil(quota / period))
    limits.append(_slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE"))
    return min(limit for limit in limits if limit > 0)


def available_memory() -> int:
    """In bytes."""
    limits = [psutil.virtual_memory().available]
    for group in _control_groups("memory"):
        for limit, used, cached in _MEMORY_FILES:
            with suppress(OSError, ValueError):
                free = int((group / limit).read_text())
                with suppress(OSError):
                    free -= int((group / used).read_text())
                    statistics = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                    free += sum(int(statistics.get(name, 0)) for name in cached)
                limits.append(free)
    if mebibytes := _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * available_cores():
        limits.append(2**20 * mebibytes - psutil.Process().memory_info().rss)
    return max(0, min(limits))


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of those around it, any of which may set a limit."""
    with suppress(OSError):  # only Linux has them
        for line in _MEMBERSHIPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = PurePosixPath(path.lstrip("/"))
                yield from (_GROUPS / (controllers and controller) / each for each in (group, *group.parents))


def _slurm(name: str) -> int:
    """A job's allowance, which not every cluster enforces by a control group; 0 if it has none."""
    return int(text) if (text := os.environ.get(f"SLURM_{name}", "")).isdecimal() else 0
