"""What this machine lets streamd use."""

import math
import os
from contextlib import suppress
from pathlib import Path


def usable_cores() -> int:
    """The cores that this process may run on, within its container's quota if it has one."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    with suppress(OSError, ValueError):  # With no quota the file is missing, or says "max".
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores
