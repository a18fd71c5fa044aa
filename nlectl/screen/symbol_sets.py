"""The characters that NetHack's symbol sets stand for."""

import numpy as np

from nlectl.engine.game import Game
from nlectl.engine.observations import Observation
from nlectl.loader import library

_IBM = " ☺☻♥♦♣♠•◘○◙♂♀♪♫☼►◄↕‼¶§▬↨↑↓→←∟↔▲▼" + bytes(range(32, 256)).decode("cp437")
#: DEC has graphics only from "_" on. Below that, a symbol set can only have meant IBM's.
_DEC = _IBM[0x80 : 0x80 + ord("_")] + " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£· "

#: The code points of the 256 bytes of code page 437, and then of DEC's 128 graphics.
CODE_POINTS = np.array([*map(ord, _IBM + _DEC)], np.uint32)
_UNDER_DEC = np.concatenate([CODE_POINTS[:0x80], CODE_POINTS[0x100:]])


def readable(game: Game) -> Observation:
    """The game's observation, with code points in `chars` and `tty_chars`."""
    c, shown = library().c, game.observation
    is_dec = c.nlectl_live_interface(game.block).font == c.NLECTL_DEC_FONT
    table = _UNDER_DEC if is_dec else CODE_POINTS
    return shown | {key: table[shown[key]] for key in ("chars", "tty_chars") if key in shown}
