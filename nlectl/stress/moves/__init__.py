"""The moves of `stress --guided`: whole commands and short scenes, which know the game."""

from nlectl.stress.moves.player import Player
from nlectl.stress.moves.settings import draw_settings
from nlectl.stress.moves.view import OBSERVATIONS, Playable

__all__ = ["OBSERVATIONS", "Playable", "Player", "draw_settings"]
