"""Plays a record to its end before any of it is served. That gives its xlogfile line too."""

import threading
from typing import NamedTuple

from nlectl.dataset.episode import Episode, PackedRecord, step_count
from nlectl.engine.game import Game
from nlectl.engine.playback import Playback
from nlectl.errors import GameCrashed, NlectlError
from nlectl.loader import library


class Checked(NamedTuple):
    #: Why it is not to be served, or else empty.
    problem: str
    #: The keys that could be pressed before the game ended.
    frames: int = 0
    log_line: str = ""


class Checker(threading.local):
    """Each thread has a game of its own."""

    _game: Game | None = None

    def check(self, packed: PackedRecord) -> Checked:
        try:
            return self._check(Episode.of(packed))
        except NlectlError as error:
            return Checked(f"cannot be played: {error.message}")

    def _check(self, episode: Episode) -> Checked:
        ffi, c = library().ffi, library().c
        game = self._game = self._game or Game.from_settings(episode.settings, ())
        game.use_settings(episode.settings)
        flag = ffi.new("bool *")
        if not (recorder := c.nlectl_create_recorder(game.block, flag, flag)):
            raise MemoryError("no memory is left for a recording")
        try:
            c.nlectl_prepare_recording(recorder, False)
            frames = _play(game, episode)
            if episode.state and episode.state != game.checksum:
                return Checked("does not replay to its checksum")
            if step_count(episode.record) is not None and (episode.steps()[0] >= frames).any():
                return Checked("has steps after its game's end")
            c.nlectl_stop_recording(recorder, True)
            return Checked("", frames, library().string(c.nlectl_log_line(recorder)))
        finally:
            c.nlectl_detach_recorder(recorder)
            c.nlectl_destroy_recorder(recorder)


def _play(game: Game, episode: Episode) -> int:
    """The record of a crash has no checksum, and is served up to that."""
    try:
        game.reset(episode.history.seeds)
        Playback(game, episode.history).play()
    except GameCrashed:
        pass
    history = game.history
    return len(history.keys) if history else 0
