"""Does again what was done to a game, all at once or a stretch at a time."""

from collections import deque
from typing import Any, Protocol

from nlectl.engine.history import History, Seeds
from nlectl.loader import library

#: The most in one call to the library, which Ctrl-C does not interrupt.
_KEYS_AT_ONCE = 4096


class _Game(Protocol):
    @property
    def block(self) -> Any: ...
    @property
    def done(self) -> bool: ...
    def reseed(self, seed: Seeds) -> None: ...
    def raise_for(self, status: int) -> None: ...


class Playback:
    def __init__(self, game: _Game, history: History) -> None:
        """The game has just been reset with the history's seeds."""
        self._game, self._reseeds = game, deque(history.reseeds)
        #: A caller may add `NLECTL_SHOWN` to any of them.
        self.marked_keys = history.marked_keys()
        self._keys = library().ffi.from_buffer("uint16_t[]", self.marked_keys)
        self._position = 0

    def play(self, end: int | None = None, frames: Any = None) -> None:
        """Go on until `end` keys have been pressed, or all. Those after the game's end never are.

        `frames` is an `nlectl_frame_copies`.
        """
        game, reseeds, replay = self._game, self._reseeds, library().c.nlectl_replay_keys
        end, frames = len(self._keys) if end is None else end, frames or library().ffi.NULL
        while not game.done:
            start = self._position
            if reseeds and reseeds[0][0] == start:
                game.reseed(reseeds.popleft()[1])
            elif start < end:
                self._position = min(end, start + _KEYS_AT_ONCE, reseeds[0][0] if reseeds else end)
                game.raise_for(
                    replay(game.block, self._keys + start, self._position - start, frames)
                )
            else:
                return
