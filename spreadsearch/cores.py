"""The cores and memory that this process may use."""

import math
import os

from spreadsearch import cgroups


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(cores, cgroups.cpu_quota()))


def free_memory() -> int:
    """In bytes, within any limit of a container or a batch job."""
    import psutil

    return int(min(psutil.virtual_memory().available, cgroups.memory_left()))
