"""What this machine lets streamd use."""

import ctypes
import math
import os
import platform
import resource
import shutil
from contextlib import suppress
from pathlib import Path

_MOST_FILES = 65_536

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_MALLOC_OPTIONS = {_M_TRIM_THRESHOLD: 64 * 2**20, _M_MMAP_THRESHOLD: 32 * 2**20, _M_ARENA_MAX: 2}


def usable_cores() -> int:
    """The cores that this process may run on, within its container's quota if it has one."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    with suppress(OSError, ValueError):  # With no quota the file is missing, or says "max".
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def gpu_bytes() -> list[int]:
    """The memory of each GPU that torch can use."""
    if not shutil.which("nvidia-smi"):  # It comes with the driver, and torch is slow to import.
        return []
    import torch

    return [
        torch.cuda.get_device_properties(index).total_memory
        for index in range(torch.cuda.device_count())
    ]


def allow_many_sockets() -> None:
    """The usual soft limit of 1,024 open files is fewer than a server's clients or streams."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):  # macOS has a lower limit than the one it reports.
        wanted = _MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def reuse_freed_memory() -> None:
    """glibc gives large blocks back to the kernel, and each picture then faults them in again.

    It also keeps up to 8 heaps a core, and history's many threads slowly grow every one of them.
    Arrow's own allocator grows likewise, so call this before Arrow is imported.
    """
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if platform.libc_ver()[0] == "glibc":
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)
