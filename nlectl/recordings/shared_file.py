"""A ttyrec that several games, in any processes, add whole episodes to.

The game that holds the file's lock writes straight into it, so a kill loses nothing. Any other
writes into the folder NAME.parts beside it, and whoever next has the lock adds that to the file.
"""

import fcntl
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import IO

from nlectl.recordings.episode_files import Extent, GrowingFile, append_whole


class SharedFile:
    """Used as a `GrowingFile` is, and then finished."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._parts = path.with_name(f"{path.name}.parts")
        self._file: GrowingFile | None = None
        self._lock: IO[bytes] | None = None
        self._unwritten = bytearray()

    def write(self, extent: Extent, more: bytes, ending: bytes) -> Extent:
        if not self.path.is_file():  # a pipe or a device, which gets the episode at its end
            self._unwritten[extent.size :] = more + ending
            return Extent(extent.size + len(more), ending)
        if not self._file and self._take_lock():
            self._file = GrowingFile(self.path, start=self.path.stat().st_size)
        self._file = self._file or GrowingFile(self._parts / f"{uuid.uuid4().hex}-{self.path.name}")
        while not extent.size and not self._lock:
            self._parts.mkdir(exist_ok=True)
            with suppress(FileNotFoundError):  # another game has just removed the empty folder
                return self._file.write(extent, more, ending)
        return self._file.write(extent, more, ending)

    def finish(self) -> None:
        if self._unwritten:
            append_whole(self.path, self._unwritten)
            self._unwritten.clear()
        if self._file and self._file.path != self.path and self._file.path.exists():
            self._file.path.rename(self._parts / f"{time.time_ns()}-{uuid.uuid4().hex}.finished")
        self.release()
        # A part that is finished while this holds the lock is found by the next round.
        while self._finished_parts() and self._take_lock():
            for part in self._finished_parts():
                append_whole(self.path, part.read_bytes())
                part.unlink()
            with suppress(OSError):
                self._parts.rmdir()
            self.release()

    def _take_lock(self) -> bool:
        self._lock = self.path.open("ab")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.release()
        return bool(self._lock)

    def release(self, *, in_child: bool = False) -> None:
        """The child of a fork shares its parent's lock, and must only close its own descriptor."""
        if lock := self._lock:
            self._lock = None
            with lock:
                if not in_child:
                    fcntl.flock(lock, fcntl.LOCK_UN)

    def _finished_parts(self) -> list[Path]:
        return sorted(self._parts.glob("*.finished"))
