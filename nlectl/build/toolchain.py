"""Runs the compiler and the game's data tools, and keeps the build's log."""

import shlex
import subprocess
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from nlectl.errors import BuildError
from nlectl.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

#: The date that the game reports as its build date: the same as its clock.
BUILD_DATE = 1_700_000_000
_LINES_SHOWN = 20


def zig_folder() -> Path:
    spec = find_spec("ziglang")
    if not spec or not spec.origin:
        raise BuildError("the compiler, the ziglang package, is missing", "Reinstall nlectl.")
    return Path(spec.origin).parent


class Toolchain:
    """Commands run in `folder`, with relative paths and none of the user's environment."""

    def __init__(self, folder: Path, log: Path, jobs: int, progress: Progress) -> None:
        self.folder = folder
        self._log = log
        self._logging = threading.Lock()
        self._jobs = jobs
        self._progress = progress
        self._zig = str(zig_folder() / "zig")
        self._environment = {
            "LC_ALL": "C",
            "TZ": "UTC",
            "SOURCE_DATE_EPOCH": str(BUILD_DATE),
            "TMPDIR": str(folder),
            "ZIG_GLOBAL_CACHE_DIR": str(folder / "zig-cache"),
            "ZIG_LOCAL_CACHE_DIR": str(folder / "zig-cache"),
        }
        log.write_bytes(b"")

    def cc(self, *arguments: str) -> None:
        """zig's driver, which brings each target's libc and the linker."""
        self.run(self._zig, "cc", *arguments)

    def clang(self, *arguments: str) -> None:
        """The bare compiler, for code that sees no libc but ours."""
        self.run(self._zig, "clang", *arguments)

    def run(self, *command: str, subfolder: str = ".") -> None:
        done = subprocess.run(
            command,
            cwd=self.folder / subfolder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        with self._logging, self._log.open("a", encoding="utf-8") as log:
            log.write(f"$ {shlex.join(command)}\n{done.stdout}")
        if done.returncode:
            lines = "\n".join(done.stdout.splitlines()[:_LINES_SHOWN])
            is_full = "No space left" in done.stdout or "NoSpaceLeft" in done.stdout
            raise BuildError(
                f"{Path(command[0]).name} failed with status {done.returncode}:\n{lines}",
                ("The disk is full: free some space, or set NLECTL_CACHE_DIR. " if is_full else "")
                + f"The whole log is in {self._log}.",
            )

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
