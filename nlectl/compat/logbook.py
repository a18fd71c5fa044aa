"""Recordings and score logs under nle's names, with nothing else beside them."""

import itertools
import os
import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

from nlectl.engine.game import Game
from nlectl.errors import RecordingError
from nlectl.recordings.recorder import Recorder


class Logbook:
    """Adds each episode to a recording, and each finished game to an xlogfile, if it has them.

    Others may be adding to the same files, so an episode is added whole, when it is over.
    """

    def __init__(self, ttyrec: str | os.PathLike[str] | None, xlogfile: str | None) -> None:
        self._ttyrec = None if ttyrec is None else _create(ttyrec)
        self._xlogfile = _create(xlogfile) if xlogfile else None
        self.episode: _Episode | None = None

    def begin(self, game: Game, ttyrec: str | os.PathLike[str] | None) -> None:
        """Call it just before a reset. Without `ttyrec`, the earlier file goes on."""
        if ttyrec is not None:
            self._ttyrec = _create(ttyrec)
        self.end()
        if self._ttyrec or self._xlogfile:
            self.episode = _Episode(game, self._ttyrec, self._xlogfile, in_place=False)

    def end(self, is_finished: bool = False) -> None:
        episode, self.episode = self.episode, None
        if episode:
            episode.end(is_finished)


class FolderLogbook(Logbook):
    """An environment's: each chosen episode has a file of its own, which grows as it is played."""

    def __init__(self, folder: str) -> None:
        super().__init__(None, None)
        self._folder = Path(folder)
        self._claim_name()

    def _claim_name(self) -> None:
        """nle.PID, or nle.PID-2 and so on where another environment has used that."""
        self._pid = os.getpid()
        for count in itertools.count(1):
            self._stem = f"nle.{self._pid}" + (f"-{count}" if count > 1 else "")
            self._xlogfile = self._folder / f"{self._stem}.xlogfile"
            with suppress(FileExistsError):
                self._xlogfile.touch(exist_ok=False)
                break

    def file_of(self, episode: int) -> str:
        if self._pid != os.getpid():
            self._claim_name()
        return str(self._folder / f"{self._stem}.{episode}.ttyrec3.bz2")

    def begin(self, game: Game, ttyrec: str | os.PathLike[str] | None) -> None:
        self.end()
        path = None if ttyrec is None else Path(ttyrec).absolute()
        self.episode = _Episode(game, path, self._xlogfile, bool(path and not path.exists()))


class _Episode(Recorder):
    """The library's reproducer and log line go to a scratch folder, and end with it."""

    def __init__(
        self, game: Game, ttyrec: Path | None, xlogfile: Path | None, in_place: bool
    ) -> None:
        scratch = Path(tempfile.mkdtemp(prefix="nlectl-episode-"))
        self._pid, self._xlogfile, self._stem = os.getpid(), xlogfile, scratch / "notes"
        self._file = ttyrec if in_place or not ttyrec else scratch / "ttyrec" / ttyrec.name
        (scratch / "ttyrec").mkdir()
        super().__init__([game], ttyrec.parent if ttyrec else scratch, every=int(bool(ttyrec)))
        self._settle = weakref.finalize(
            self, _settle, self._finish, self._pid, scratch, None if in_place else ttyrec
        )

    def _name_files(self) -> None:
        self._tapes.name([self._stem], self._file)

    def end(self, is_finished: bool) -> None:
        """As in nle, a game that is left before its end gets no line in the xlogfile."""
        try:
            if is_finished and self._xlogfile and self._pid == os.getpid():
                _append(self._stem.with_suffix(".xlogfile"), self._xlogfile)
        finally:
            self._settle()


def _settle(
    finish: "weakref.finalize[..., Recorder]", pid: int, scratch: Path, ttyrec: Path | None
) -> None:
    if pid != os.getpid():  # a forked child leaves its parent's episode alone
        finish()
        return
    try:
        finish()
        if ttyrec:
            _append(scratch / "ttyrec" / ttyrec.name, ttyrec)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _create(name: str | os.PathLike[str]) -> Path:
    """Raises OSError, as nle does, for a file that cannot be written."""
    Path(name).open("ab").close()
    return Path(name).absolute()


def _append(source: Path, target: Path) -> None:
    try:
        if source.exists():
            with target.open("ab") as file:
                file.write(source.read_bytes())
    except OSError as error:
        raise RecordingError(f"cannot record into {target}: {error.strerror}") from error
