"""The symbol and the style of each cell of a screen."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple  # noqa: F401

import numpy as np
from numpy.typing import NDArray

Grid = NDArray["np.integer[Any]"]  # quoted for numpy 1.21
#: A row and a column.
Cursor = Sequence[int] | Grid | None

GRAY, DARK_GRAY = 7, 8
BRIGHT = 8
REVERSE = 16
UNDERLINE = 32

_UNKNOWN = "?"
_BLANK = ord(" ")


class Screen(NamedTuple):
    """The arguments of `to_ansi` and `to_picture`."""

    chars: Grid
    colors: Grid
    cursor: tuple[int, int] | None


@lru_cache(maxsize=4096)
def _symbol(code: int) -> int:
    """`code`, if it is a visible character that fills exactly one cell."""
    if code == 0:
        return _BLANK
    character = chr(code) if 0 < code <= 0x10FFFF else "\0"
    fills_a_cell = (
        character.isprintable()
        and unicodedata.category(character)[0] != "M"
        and unicodedata.east_asian_width(character) not in ("W", "F")
    )
    return code if fills_a_cell else ord(_UNKNOWN)


_BYTE_SYMBOLS = np.array(
    [_symbol(ord(character)) for character in bytes(range(256)).decode("cp437")], "<u4"
)


def symbols(chars: Grid) -> NDArray[np.uint32]:
    """Code points that are safe to print.

    Bytes are read as code page 437, which NetHack's IBMgraphics uses. Wider numbers are Unicode.
    """
    if chars.itemsize == 1:
        return _BYTE_SYMBOLS[chars.view(np.uint8)]
    safe = chars.astype("<u4", order="C")
    unusual = (safe < _BLANK) | (safe > ord("~"))
    safe[unusual] = [_symbol(code) for code in safe[unusual].tolist()]
    return safe


def styles(codes: NDArray[np.uint32], colors: Grid, cursor: Cursor) -> NDArray[np.uint8]:
    """Colours from 0 to 31 in which every symbol, and the cursor, can be seen on black."""
    shown = (colors & (2 * REVERSE - 1)).astype(np.uint8)
    reverse = shown & REVERSE
    is_black = shown == reverse
    # nle reports a space in the default colour as black, even in reverse video.
    shown[is_black] += np.where(codes[is_black] == _BLANK, GRAY, DARK_GRAY).astype(np.uint8)
    if cursor is not None and 0 <= cursor[0] < shown.shape[0] and 0 <= cursor[1] < shown.shape[1]:
        shown[cursor[0], cursor[1]] ^= REVERSE
    return shown
