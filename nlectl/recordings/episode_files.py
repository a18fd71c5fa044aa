"""Where an episode is recorded, and files that are well formed at every moment."""

import errno
import os
import re
import secrets
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nlectl.drafts import draft_file
from nlectl.errors import RecordingError, SettingsError


@dataclass(frozen=True)
class EpisodeFiles:
    #: Without it, the episode only gets its line in the xlogfile.
    ttyrec: Path | None = None
    reproducer: Path | None = None
    xlogfile: Path | None = None
    #: Others may add episodes to this ttyrec too.
    shares_ttyrec: bool = False
    #: Whether a game that is left before its end is made to quit, so that it gets a line.
    logs_unfinished: bool = True


#: Gives the files of an episode, from its game's index and its own number.
FileNames = Callable[[int, int], EpisodeFiles]


class NumberedFiles:
    """Names like nle's, which no other game or process has. One episode in `every` is recorded."""

    def __init__(self, folder: str | Path, every: int = 1) -> None:
        self.folder, self._every, self._tag = make_savedir(folder), every, secrets.token_hex(4)

    def __call__(self, game: int, episode: int) -> EpisodeFiles:
        stem = f"{self.folder}/nle.{os.getpid()}.{self._tag}-{game}"
        xlogfile = Path(f"{stem}.xlogfile")
        if episode % self._every:
            return EpisodeFiles(xlogfile=xlogfile)
        stem += f".{episode}"
        return EpisodeFiles(Path(f"{stem}.ttyrec3.bz2"), Path(f"{stem}.json"), xlogfile)


def files_beside(ttyrec: Path) -> EpisodeFiles:
    """For one episode that has a name of its own."""
    ttyrec = make_savedir(ttyrec.parent) / ttyrec.name
    reproducer = reproducer_beside(ttyrec)
    return EpisodeFiles(ttyrec, reproducer, reproducer.with_suffix(".xlogfile"))


def reproducer_beside(ttyrec: Path) -> Path:
    stem = re.sub(r"(\.ttyrec\d?)?(\.bz2)?$", "", str(ttyrec), count=1, flags=re.IGNORECASE)
    return Path(f"{stem}.json")


def make_savedir(folder: str | os.PathLike[str] | None) -> Path:
    """The folder's absolute path. With none, it is a new one in ./nle_data."""
    if not isinstance(folder, str | os.PathLike | None):
        raise SettingsError(f"savedir is a folder's path, not {folder!r:.60}")
    path = Path(folder or "nle_data").expanduser()
    try:
        path.mkdir(parents=True, exist_ok=True)
        if not folder:
            path = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S_"), dir=path))
    except OSError as error:
        raise RecordingError(f"cannot record into {path}: {error.strerror}") from error
    return path.absolute()


class Extent(NamedTuple):
    """What a growing file holds: a body of this size, and then an ending."""

    size: int = 0
    ending: bytes = b""


class GrowingFile:
    """A body that grows, and after it an ending that is replaced and never shrinks.

    It is open only during a write, as a process may record more games than it has descriptors.
    """

    def __init__(self, path: Path, start: int | None = None) -> None:
        """With a `start`, the file exists, and the body begins there."""
        self.path, self._start, self._is_ours = path, start, False

    def write(self, extent: Extent, more: bytes, ending: bytes) -> Extent:
        """It is harmless to repeat a write. After an error, the file is as it was."""
        if self._start is None and not extent.size:
            self._create(more + ending)
        else:
            self._extend(more + ending, (self._start or 0) + extent.size, extent.ending)
        return Extent(extent.size + len(more), ending)

    def _create(self, content: bytes) -> None:
        """It appears by a rename, so that a kill leaves no empty file."""
        if not self._is_ours and self.path.exists():
            raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
        self._is_ours = True
        with draft_file(self.path.parent) as (draft, descriptor):
            _write_at(descriptor, content, 0)
            draft.rename(self.path)

    def _extend(self, content: bytes, offset: int, old_ending: bytes) -> None:
        with self.path.open("r+b", buffering=0) as file:
            try:
                _write_at(file.fileno(), content, offset)
            except BaseException:
                with suppress(OSError):
                    file.truncate(offset + len(old_ending))
                    _write_at(file.fileno(), old_ending, offset)
                raise


def _write_at(descriptor: int, content: bytes, offset: int) -> None:
    rest = memoryview(content)
    while rest:
        written = os.pwrite(descriptor, rest, offset)
        rest, offset = rest[written:], offset + written


def append_whole(path: Path, content: bytes | bytearray) -> None:
    """Add to a file that others may add to. After an error, none of `content` is in it."""
    with path.open("ab", buffering=0) as file:
        written = 0
        try:
            while written < len(content):
                written += file.write(content[written:])
        except BaseException:
            if written:
                file.truncate(file.tell() - written)
            raise
