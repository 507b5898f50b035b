"""How many threads a forward pass should use."""

import math
import os
from pathlib import Path

import psutil

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """The physical cores that this process may use. A pass spins, so a thread too many slows it badly."""
    allowed = os.process_cpu_count() or 1
    cores = min(allowed, psutil.cpu_count(logical=False) or allowed)
    if _CPU_QUOTA.exists():  # a container's share
        quota, period = _CPU_QUOTA.read_text().split()
        if quota != "max":
            cores = min(cores, math.floor(int(quota) / int(period)))
    return max(1, cores)
