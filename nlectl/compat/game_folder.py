"""nle's working folder for one game, which programs know as `nethack._vardir`."""

import os
import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

from nlectl.recordings.episode_files import append_whole

#: Past this many bytes of the xlogfile in memory, the folder is made although nobody has asked.
_MOST_UNWRITTEN = 1 << 16


class GameFolder:
    """It is made on first use, so most programs never touch the disk for it."""

    def __init__(self, hackdir: Path) -> None:
        #: Each reset loads this. Once a program knows the folder, minihack may replace it there.
        self.nhdat = hackdir.resolve() / "nhdat"
        self._unwritten = bytearray()
        self._path: Path | None = None
        self._remove: weakref.finalize[..., GameFolder] | None = None

    def show(self, has_xlogfile: bool) -> Path:
        """To the program."""
        folder = self._make(has_xlogfile)
        self.nhdat = folder / "nhdat"
        return folder

    def _make(self, has_xlogfile: bool = True) -> Path:
        if not self._path:
            folder = Path(tempfile.mkdtemp(prefix="nle"))
            self._remove = weakref.finalize(self, _remove, folder, os.getpid())
            (folder / "nhdat").symlink_to(self.nhdat)
            if has_xlogfile:
                append_whole(folder / "xlogfile", self._unwritten)
            self._path, self._unwritten = folder, bytearray()
        return self._path

    def log(self, line: bytes) -> None:
        """Add to the xlogfile. As in nle, play goes on if the line cannot be written."""
        with suppress(OSError):
            if self._path or len(self._unwritten) > _MOST_UNWRITTEN:
                append_whole(self._make() / "xlogfile", line)
            else:
                self._unwritten += line

    def close(self) -> None:
        if self._remove:
            self._remove()


def _remove(folder: Path, owner: int) -> None:
    if owner == os.getpid():  # a forked child leaves it to its parent
        shutil.rmtree(folder, ignore_errors=True)
