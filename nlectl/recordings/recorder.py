"""Records the episodes of some games."""

import os
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from nlectl.engine.game import Game
from nlectl.engine.reproducer import TaskInfo
from nlectl.errors import RecordingError
from nlectl.recordings.episode_files import FileNames
from nlectl.recordings.game_recorder import Flags, GameRecorder

#: The longest that a record stays in memory alone is about twice this, in seconds.
FLUSH_INTERVAL = 0.4


class Recorder:
    """Follows each game from its next reset. Call `check` whenever the games have run."""

    def __init__(
        self,
        games: Sequence[Game],
        names: FileNames,
        task_info: Callable[[int], TaskInfo | None] = lambda index: None,
    ) -> None:
        self._names = names
        #: If it is set, `check` passes it the error of a failed write, and does not raise.
        self.on_error: Callable[[RecordingError], None] | None = None
        self._flags = Flags(len(games))
        self._has_work = self._flags.of_any
        self._games = [
            GameRecorder(game, partial(names, index), partial(task_info, index), self._flags, index)
            for index, game in enumerate(games)
        ]
        self._close = weakref.finalize(self, _close, self._games)
        _flusher.watch(self)

    @property
    def first_file(self) -> Path | None:
        """The recording of the first game's first episode."""
        return self._names(0, 0).ttyrec

    def check(self) -> None:
        """Write what should not wait, and raise if a write has failed."""
        if self._has_work[0] and self.is_open:
            flagged = [self._games[index] for index in self._flags.lower()]
            for game in flagged:
                if game.is_over:
                    game.finish()
                else:
                    game.write()
            try:
                _raise_error(flagged)
            except RecordingError as error:
                if not self.on_error:
                    raise
                self.on_error(error)

    def flush(self, least_age: float) -> None:
        for game in self._games:
            game.write(least_age)

    def leave_to_parent(self) -> None:
        for game in self._games:
            game.leave_to_parent()

    @property
    def is_open(self) -> bool:
        return self._close.alive

    def close(self) -> None:
        """Finish each game's episode."""
        self._close()


def flush_all() -> None:
    """Write out every recording of this process, up to now."""
    _flusher.flush(0)


def _close(games: list[GameRecorder]) -> None:
    for game in games:
        game.close()
    _raise_error(games)


def _raise_error(games: list[GameRecorder]) -> None:
    errors = [game.error for game in games if game.error]
    for game in games:
        game.error = None
    if errors:
        raise errors[0]


class _Flusher:
    """A thread that writes what slow or idle games have played, in case the process is killed."""

    def __init__(self) -> None:
        self._recorders: weakref.WeakSet[Recorder] = weakref.WeakSet()
        self._lock = threading.RLock()
        self._is_running = False
        os.register_at_fork(
            before=self._lock.acquire,
            after_in_parent=self._lock.release,
            after_in_child=self._start_in_child,
        )

    def watch(self, recorder: Recorder) -> None:
        with self._lock:
            self._recorders.add(recorder)
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, name="nlectl-recorder", daemon=True).start()

    def flush(self, least_age: float) -> bool:
        """Returns whether any recorder is open."""
        with self._lock:
            recorders = self._open_recorders()
            for recorder in recorders:
                recorder.flush(least_age)
            return bool(recorders)

    def _open_recorders(self) -> list[Recorder]:
        return [recorder for recorder in self._recorders if recorder.is_open]

    def _run(self) -> None:
        while True:
            time.sleep(FLUSH_INTERVAL)
            with self._lock:
                if not self.flush(FLUSH_INTERVAL):
                    self._is_running = False
                    return

    def _start_in_child(self) -> None:
        self._lock.release()
        self._is_running = False
        for recorder in self._open_recorders():
            recorder.leave_to_parent()
            self.watch(recorder)


_flusher = _Flusher()
