"""Facts about the machine that nlectl runs on."""

import os
import shutil
import sys
from pathlib import Path

from nlectl.errors import SettingsError


def usable_cores() -> int:
    """The cores that this process may run on, which a job scheduler can limit."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def find_python(name: str) -> str:
    """The interpreter that a user names, by its command, its path or its environment's folder."""
    path = Path(name).expanduser()
    found = shutil.which(
        path / "bin/python" if path.is_dir() else name if "~" not in name else path
    )
    if not found:
        raise SettingsError(f"--python: there is no program {name!r}")
    return str(Path(found).absolute())
