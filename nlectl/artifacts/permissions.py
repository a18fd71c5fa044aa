"""Whether an artifact's code may run: its programs' modes, and the mount that it lies on."""

import os
from contextlib import suppress
from pathlib import Path

from nlectl.artifacts.manifest import PROGRAMS
from nlectl.errors import BuildError


def restore_execute_bits(folder: Path) -> None:
    """A zip archive or a copy without modes loses them. Whoever may read a program may run it."""
    for name in PROGRAMS:
        with suppress(OSError):  # it is reported when the program is needed
            mode = (folder / name).stat().st_mode
            if not os.access(folder / name, os.X_OK):
                (folder / name).chmod(mode | (mode & 0o444) >> 2)


def check_mount(folder: Path) -> None:
    """Refuse a folder from which the system runs no program and loads no library."""
    try:
        flags = os.statvfs(folder).f_flag
    except OSError:
        return
    if flags & getattr(os, "ST_NOEXEC", 0):  # only Linux reports it
        raise BuildError(
            f"{folder} is on a file system that is mounted noexec, so no code can run from it",
            "Set NLECTL_CACHE_DIR, or NLECTL_LIBRARY if you use it, to a folder on another one.",
        )
