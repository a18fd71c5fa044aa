"""Adapts a `Game` to `portable.navigation`, whichever observations the game was made with."""

from collections.abc import Sequence
from typing import Any, Protocol

from nlectl.engine.observations import layouts
from nlectl.loader import library


class NativeGame(Protocol):
    """The part of `Game` that this module uses."""

    @property
    def block(self) -> Any: ...
    @property
    def done(self) -> bool: ...
    def step(self, key: int) -> object: ...


class GameControls:
    def __init__(self, game: NativeGame) -> None:
        self._game = game
        self._block = game.block  # held, so that the views below stay mapped
        ffi, c = library().ffi, library().c
        self.misc: Sequence[int] = memoryview(
            ffi.buffer(c.nlectl_live_misc(self._block), _size("misc"))
        ).cast("i")
        self.blstats: Sequence[int] = memoryview(
            ffi.buffer(c.nlectl_live_blstats(self._block), _size("blstats"))
        ).cast("q")

    @property
    def done(self) -> bool:
        return self._game.done

    def press(self, key: int) -> None:
        self._game.step(key)

    def read_menu(self) -> list[str]:
        return library().string(library().c.nlectl_last_menu(self._block)).splitlines()


def _size(observation: str) -> int:
    (length,), dtype = layouts()[observation]
    return length * dtype.itemsize


def render_as_real_terminal(game: NativeGame) -> None:
    """From the next reset, the `tty_` observations match a real terminal instead of nle's."""
    library().c.nlectl_start_lines_at_left(game.block)
