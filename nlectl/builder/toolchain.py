"""Runs the compiler and the game's data tools, and logs what they print."""

import errno
import os
import re
import shlex
import shutil
import subprocess
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, TypeVar

from nlectl.builder.packages import tool_folder
from nlectl.errors import BuildError
from nlectl.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
#: Called with each line of a build's log.
Log = Callable[[str], None]
#: "cc" brings each target's libc and the linker. "clang" is the bare compiler, for code that sees
#: no libc but ours.
Driver = Literal["cc", "clang"]

#: The date that the game reports as its build date: the same as its clock.
BUILD_DATE = 1_700_000_000
ENVIRONMENT = {"LC_ALL": "C", "TZ": "UTC", "SOURCE_DATE_EPOCH": str(BUILD_DATE)}
_ZIG_CACHE = "zig-cache/compiling"
_LINES_SHOWN = 20
_NEARLY_FULL = 1 << 20


def is_disk_full(message: str) -> bool:
    """As libc, Docker and zig say it."""
    return bool(re.search("no ?space ?left|disk ?quota", message, re.IGNORECASE))


def zig_folder() -> Path:
    """The pinned compiler's, which is fetched if need be."""
    return tool_folder("ziglang")


class Toolchain:
    """Commands run in `folder`, with relative paths and none of the user's environment."""

    def __init__(self, folder: Path, log: Log, jobs: int, progress: Progress) -> None:
        self.folder = folder
        self._log = log
        self._logging = threading.Lock()
        self._jobs = jobs
        self._progress = progress
        self._zig = str(zig_folder() / "zig")

    def zig(self, driver: Driver, *arguments: str, zig_cache: str = _ZIG_CACHE) -> None:
        self.run(self._zig, driver, *arguments, zig_cache=zig_cache)

    def run(self, *command: str, subfolder: str = ".", zig_cache: str = _ZIG_CACHE) -> str:
        """Run a program, and return what it printed."""
        folders = {
            "TMPDIR": str(self.folder),
            "ZIG_GLOBAL_CACHE_DIR": str(self.folder / zig_cache),
            "ZIG_LOCAL_CACHE_DIR": str(self.folder / zig_cache),
        }
        done = subprocess.run(
            command,
            cwd=self.folder / subfolder,
            env=ENVIRONMENT | folders,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        name, lines = Path(command[0]).name, done.stdout.splitlines()
        with self._logging:
            for line in (f"$ {shlex.join((name, *command[1:]))}", *lines):
                self._log(line)
        if done.returncode:
            if shutil.disk_usage(self.folder).free < _NEARLY_FULL:  # not every tool says so
                lines.insert(0, os.strerror(errno.ENOSPC))
            failure = f"{name} failed with status {done.returncode}:"
            raise BuildError("\n".join([failure, *lines[:_LINES_SHOWN]]))
        return done.stdout

    def each(
        self, stage: str, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """Do `work` for every item, on all cores, and stop at the first failure."""
        items = list(items)
        self._progress(stage, 0, len(items))
        results = []
        with ThreadPoolExecutor(self._jobs) as pool:
            for result in pool.map(work, items):
                results.append(result)
                self._progress(stage, len(results), len(items))
        return results
