"""Facts about the machine that nlectl runs on."""

import math
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from nlectl.errors import SettingsError


def usable_cores() -> int:
    """The cores that this process may run on, which a job scheduler or a container can limit."""
    if sys.platform == "linux":
        return within_quota(len(os.sched_getaffinity(0)), Path("/sys/fs/cgroup"))
    return os.cpu_count() or 1


def within_quota(cores: int, cgroups: Path) -> int:
    """`docker run --cpus` and Kubernetes show every core, and halt a process that uses them all."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroups / n).read_text() for n in names).split())
            if quota > 0 and period > 0:
                return min(cores, math.ceil(quota / period))
    return cores


def find_python(name: str) -> str:
    """The interpreter that a user names, by its command, its path or its environment's folder."""
    path = Path(name).expanduser()
    found = shutil.which(
        path / "bin/python" if path.is_dir() else name if "~" not in name else path
    )
    if not found:
        raise SettingsError(f"--python: there is no program {name!r}")
    return str(Path(found).absolute())
