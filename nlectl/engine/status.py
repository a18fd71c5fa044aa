"""Where a game stands, whichever observations it has."""

from nlectl.engine.game import Game
from nlectl.loader import library


def in_play(game: Game) -> bool:
    """False before the dungeon exists, and once the game's windows have closed."""
    return bool(library().c.nlectl_in_play(game.block))


def ending(game: Game) -> int:
    """One of `tables.constants("ending")`. It is 0, which is DIED, until the hero's fate is set."""
    return int(library().c.nlectl_game_ending(game.block).how)
