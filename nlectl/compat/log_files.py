"""nle's names for recordings and xlogfiles. As in nle, only a finished game gets a line."""

import itertools
import os
from contextlib import suppress
from pathlib import Path

from nlectl.recordings.episode_files import EpisodeFiles


class LogFiles:
    """A raw game's. Others may be adding to the same files, so each episode is added whole."""

    def __init__(self, ttyrec: str | os.PathLike[str] | None, xlogfile: str | None) -> None:
        self._ttyrec: Path | None = None
        #: What ends a line in the xlogfile of the game's own folder.
        self.ttyrec_field = b""
        self._use(ttyrec)
        self.xlogfile = _create(xlogfile) if xlogfile else None

    def _use(self, ttyrec: str | os.PathLike[str] | None) -> None:
        if ttyrec is not None:
            self._ttyrec = _create(ttyrec)
            _, slash, name = os.fsencode(ttyrec).rpartition(b"/")
            if slash:  # nle finds no name in a path without one
                self.ttyrec_field = b"\tttyrecname=" + name

    def next_episode(self, ttyrec: str | os.PathLike[str] | None) -> EpisodeFiles:
        """Without `ttyrec`, the earlier file goes on."""
        self._use(ttyrec)
        return EpisodeFiles(
            self._ttyrec, None, self.xlogfile, shares_ttyrec=True, logs_unfinished=False
        )


class FolderLogFiles(LogFiles):
    """An environment's. Each chosen episode has a file of its own, which grows as it is played."""

    def __init__(self, folder: str) -> None:
        super().__init__(None, None)
        self._folder = Path(folder)
        self._claim_name()

    def _claim_name(self) -> None:
        """nle.PID, or nle.PID-2 and so on where another environment has used that."""
        self._pid = os.getpid()
        for count in itertools.count(1):
            self._stem = f"nle.{self._pid}" + (f"-{count}" if count > 1 else "")
            self.xlogfile = self._folder / f"{self._stem}.xlogfile"
            with suppress(FileExistsError):
                self.xlogfile.touch(exist_ok=False)
                break

    def file_of(self, episode: int) -> str:
        if self._pid != os.getpid():
            self._claim_name()
        return str(self._folder / f"{self._stem}.{episode}.ttyrec3.bz2")

    def next_episode(self, ttyrec: str | os.PathLike[str] | None) -> EpisodeFiles:
        path = None if ttyrec is None else Path(ttyrec).absolute()
        is_shared = bool(path and path.exists())
        return EpisodeFiles(path, None, self.xlogfile, is_shared, logs_unfinished=False)


def _create(name: str | os.PathLike[str]) -> Path:
    """Raises OSError, as nle does, for a file that cannot be written."""
    Path(name).open("ab").close()
    return Path(name).absolute()
