"""Records the episodes of some games into a folder."""

import os
import re
import secrets
import tempfile
import threading
import time
import weakref
from collections.abc import Sequence
from pathlib import Path

from nlectl.engine.game import Game
from nlectl.errors import RecordingError, SettingsError
from nlectl.recordings.game_recorder import Tapes

#: The longest that a record stays in memory alone is about twice this, in seconds.
FLUSH_INTERVAL = 0.4


class Recorder:
    """Follows each game from its next reset. Closing it quits any game that still runs.

    The library writes the files as the games are stepped. Call `check` after each step.
    """

    def __init__(
        self, games: Sequence[Game], folder: Path, every: int = 1, file_name: str | None = None
    ) -> None:
        """`file_name` is for one episode of one game. Without it, names are nle's, and unique."""
        self.folder = folder.absolute()
        self._file_name = file_name
        self._count = len(games)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RecordingError(f"cannot record into {folder}: {error.strerror}") from error
        self._tapes = Tapes(len(games), every)
        self._error = self._tapes.error
        self._name_files()
        self._finish = weakref.finalize(self, _finish, self._tapes, self.folder)
        self.attach(games)
        _flusher.watch(self)

    def _name_files(self) -> None:
        if self._file_name:
            stem = re.sub(
                r"(\.ttyrec\d?)?(\.bz2)?$", "", self._file_name, count=1, flags=re.IGNORECASE
            )
            self.stems = [self.folder / stem]
        else:
            stem = f"nle.{os.getpid()}.{secrets.token_hex(4)}"
            self.stems = [self.folder / f"{stem}-{index}" for index in range(self._count)]
        self._tapes.name(self.stems, self.folder / self._file_name if self._file_name else None)

    @property
    def first_file(self) -> Path:
        """The recording of the first game's first episode."""
        return self.folder / (self._file_name or f"{self.stems[0].name}.0.ttyrec3.bz2")

    def attach(self, games: Sequence[Game], first: int = 0) -> None:
        """Follow these games in place of the earlier ones, from number `first` on."""
        for index, game in enumerate(games, first):
            self._tapes.attach(index, game)

    def check(self) -> None:
        """Raise if a write has failed. That episode is recorded no further; later ones are."""
        if self._error[0]:
            _raise_error(self._tapes, self.folder)

    def close(self) -> None:
        self._finish()


def recorder_for(
    games: Sequence[Game], save_ttyrec_every: int, savedir: str | os.PathLike[str] | None
) -> Recorder:
    """What an env's two arguments ask for. With no `savedir`, it is a new one in ./nle_data."""
    if not isinstance(savedir, str | os.PathLike | None):
        raise SettingsError(f"savedir is a folder's path, not {savedir!r:.60}")
    return Recorder(games, Path(savedir or new_savedir()).expanduser(), save_ttyrec_every)


def flush_all() -> None:
    """Write out every recording of this process, up to now."""
    _flusher.flush(0)


def new_savedir() -> str:
    try:
        Path("nle_data").mkdir(exist_ok=True)
        return tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S_"), dir="nle_data")
    except OSError as error:
        raise RecordingError(f"cannot record into nle_data: {error.strerror}") from error


def _finish(tapes: Tapes, folder: Path) -> None:
    tapes.detach()
    if tapes.error[0]:
        _raise_error(tapes, folder)


def _raise_error(tapes: Tapes, folder: Path) -> None:
    number, tapes.error[0] = tapes.error[0], 0
    cause = OSError(number, os.strerror(number))
    raise RecordingError(f"cannot record into {folder}: {cause.strerror}") from cause


class _Flusher:
    """Writes out what games that are slow or idle have played, lest the process be killed."""

    def __init__(self) -> None:
        self._recorders: weakref.WeakSet[Recorder] = weakref.WeakSet()
        self._lock = threading.Lock()
        self._running = False
        os.register_at_fork(
            before=self._lock.acquire,
            after_in_parent=self._lock.release,
            after_in_child=self._part_from_parent,
        )

    def watch(self, recorder: Recorder) -> None:
        with self._lock:
            self._recorders.add(recorder)
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, name="nlectl-recorder", daemon=True).start()

    def _open_recorders(self) -> list[Recorder]:
        return [recorder for recorder in self._recorders if recorder._finish.alive]

    def _run(self) -> None:
        while True:
            time.sleep(FLUSH_INTERVAL)
            with self._lock:
                if not self.flush(FLUSH_INTERVAL):
                    self._running = False
                    return

    def flush(self, least_age: float) -> bool:
        recorders = self._open_recorders()
        for recorder in recorders:
            recorder._tapes.flush(least_age)
        return bool(recorders)

    def _part_from_parent(self) -> None:
        self._lock.release()
        self._running = False
        for recorder in self._open_recorders():
            recorder._name_files()
            self.watch(recorder)


_flusher = _Flusher()
