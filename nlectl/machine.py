"""Facts about the machine that nlectl runs on."""

import os
import sys


def usable_cores() -> int:
    """The cores that this process may run on, which a job scheduler can limit."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
