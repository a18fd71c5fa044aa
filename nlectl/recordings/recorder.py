"""Records the episodes of some games."""

import weakref
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from nlectl.engine.game import Game
from nlectl.engine.task_fields import TaskInfo
from nlectl.errors import RecordingError
from nlectl.recordings.episode_files import FileNames
from nlectl.recordings.flusher import watch
from nlectl.recordings.game_recorder import Flags, GameRecorder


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
        watch(self)

    @property
    def first_file(self) -> Path | None:
        """The recording of the first game's first episode."""
        return self._names(0, 0).ttyrec

    def has_reproducer(self, index: int) -> bool:
        """Whether that game's latest episode has a file with its keys."""
        return self._games[index].has_reproducer

    def check(self) -> None:
        """Write what should not wait, and raise if a write has failed."""
        if self._has_work[0] and self.is_open:
            self._write_flagged()

    def _write_flagged(self) -> None:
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
