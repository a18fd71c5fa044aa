"""Steers a `Game` by keys, whichever observations it was asked for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nlectl.engine import teleport as teleports
from nlectl.engine.levels import parse_level
from nlectl.engine.observations import layouts
from nlectl.errors import LevelError
from nlectl.loader import library

if TYPE_CHECKING:
    from nlectl.engine.game import Game


class GameControls:
    def __init__(self, game: "Game") -> None:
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


def teleport(game: "Game", level: int | str) -> None:
    goal = parse_level(level)
    if not game.settings.wizard:
        raise LevelError("a teleport needs wizard mode", "Pass wizard=True.")
    if library().c.nlectl_state(game.block):
        raise game._not_running()
    teleports.teleport(GameControls(game), goal)


def reveal(game: "Game") -> None:
    """Map the level, with the game's own #wizmap."""
    game.step(teleports.WIZMAP)
    teleports.settle(GameControls(game))


def draw_for_people(game: "Game") -> None:
    """From the next reset, the `tty_` observations are a real terminal's and no longer nle's."""
    library().c.nlectl_start_lines_at_left(game.block)
