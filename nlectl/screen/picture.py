"""Renders a screen as an image, in Cascadia Mono."""

import os
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import png
from numpy.typing import NDArray

from nlectl.errors import NlectlError
from nlectl.files import replacing
from nlectl.screen.cells import REVERSE, Cursor, Grid, styles, symbols

CELL_HEIGHT, CELL_WIDTH = 18, 9

_FONT = Path(__file__).with_name("font") / "cells"
_SHADES = 16
_COLORS = np.frombuffer(
    bytes.fromhex(
        "000000 d23c3c 2fb344 b5742a 4468e8 c04fc8 22b0b8 c4c4c4"
        "787878 ff8c3a 5af06a f8ec4c 7ea2ff ff7cf8 62f2f2 ffffff"
    ),
    np.uint8,
).reshape(-1, 1, 3)

#: Each colour in each of its shades, from black up. `to_indexed` returns indices into it.
PALETTE = (_COLORS * np.linspace(0, 1, _SHADES)[:, None]).round().astype(np.uint8).reshape(-1, 3)


def to_picture(chars: Grid, colors: Grid, cursor: Cursor = None) -> NDArray[np.uint8]:
    """An RGB array, with CELL_HEIGHT by CELL_WIDTH pixels for each cell.

    The arguments are those of `nlectl.screen.ansi.to_ansi`.
    """
    tiles, choice = _tiles(chars, colors, cursor)
    return _assemble(PALETTE[tiles], choice)


def to_indexed(chars: Grid, colors: Grid, cursor: Cursor = None) -> NDArray[np.uint8]:
    """`to_picture`, with an index into PALETTE for each pixel."""
    return _assemble(*_tiles(chars, colors, cursor))


def save_png(picture: NDArray[np.uint8], path: str | os.PathLike[str]) -> None:
    with replacing(Path(path)) as file:
        png.from_array(picture.reshape(len(picture), -1), "RGB").write(file)


def _tiles(chars: Grid, colors: Grid, cursor: Cursor) -> tuple[NDArray[np.uint8], Grid]:
    """A tile for each distinct cell, and each cell's index into those tiles."""
    codes = symbols(chars)
    cells, choice = np.unique(codes << 8 | styles(codes, colors, cursor), return_inverse=True)
    tiles = np.stack([_tile(cell >> 8, cell & 0xFF) for cell in cells.tolist()])
    return tiles, choice.reshape(chars.shape)


def _assemble(tiles: NDArray[np.uint8], choice: Grid) -> NDArray[np.uint8]:
    rows, columns = choice.shape
    pixels = tiles[choice].swapaxes(1, 2)
    return pixels.reshape(rows * CELL_HEIGHT, columns * CELL_WIDTH, *tiles.shape[3:])


@lru_cache(maxsize=8192)
def _tile(code: int, style: int) -> NDArray[np.uint8]:
    shades = _font().get(code, _font()[0]) // (256 // _SHADES)
    if style & REVERSE:
        shades = _SHADES - 1 - shades
    return np.where(shades, style % REVERSE * _SHADES + shades, 0).astype(np.uint8)


@cache
def _font() -> dict[int, NDArray[np.uint8]]:
    """nlectl/release/font_hook.py draws it when nlectl is packaged or installed."""
    record = [("code", "<u4"), ("coverage", np.uint8, (CELL_HEIGHT, CELL_WIDTH))]
    if not _FONT.exists():
        raise NlectlError(f"{_FONT} is missing", "Install nlectl again, which makes it.")
    cells = np.fromfile(_FONT, record)
    font = dict(zip(cells["code"].tolist(), cells["coverage"], strict=True))
    # It lacks the high and low lines with which DECgraphics draws a swallower's top and bottom.
    rule = font[ord("─")]
    lines = zip("⎺⎻⎼⎽", (-7, -4, 4, 7), strict=True)
    return {ord(line): np.roll(rule, rows, axis=0) for line, rows in lines} | font
