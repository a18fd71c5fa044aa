"""NetHack's tiles: a 16 x 16 picture for each glyph."""

import re
from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from nlectl import glyphs, tables
from nlectl.errors import BuildError
from nlectl.loader import library

TILE_SIZE = 16


def draw_tiles(
    grid: NDArray[np.int16], pictures: NDArray[np.uint8] | None = None
) -> NDArray[np.uint8]:
    """Glyphs of shape (..., rows, columns) as RGB of shape (..., 16 rows, 16 columns, 3)."""
    *batch, rows, columns = grid.shape
    pixel_rows = np.arange(TILE_SIZE)[:, None]
    # Indexed so that the result comes out in the picture's order, with no second copy.
    picture = (_pictures() if pictures is None else pictures)[grid[..., :, None, :], pixel_rows]
    return picture.reshape(*batch, rows * TILE_SIZE, columns * TILE_SIZE, 3)


@cache
def _pictures() -> NDArray[np.uint8]:
    monsters, objects, others = map(_parse, stock_tile_texts())
    firsts = glyphs.to_tile(np.array([tables.GLYPH_OBJ_OFF, tables.GLYPH_CMAP_OFF])).tolist()
    if firsts != [len(monsters), len(monsters) + len(objects)]:
        raise BuildError(
            "the library's source does not have one tile for each monster and each object",
            "Make win/share/monsters.txt and objects.txt match them, and build it again.",
        )
    return pictures_by_glyph(np.concatenate([monsters, objects, others]))


def stock_tile_texts() -> list[bytes]:
    return [library().read(f"tiles/{name}.txt") for name in ("monsters", "objects", "other")]


def parse_tiles(texts: Iterable[bytes]) -> NDArray[np.uint8]:
    return np.concatenate([_parse(text) for text in texts])


def pictures_by_glyph(tiles: NDArray[np.uint8]) -> NDArray[np.uint8]:
    pictures = np.zeros((tables.NO_GLYPH + 1, TILE_SIZE, TILE_SIZE, 3), np.uint8)
    pictures[:-1] = tiles[glyphs.to_tile(np.arange(tables.NO_GLYPH))]
    return pictures


def _parse(source: bytes) -> NDArray[np.uint8]:
    """A palette of `X = (r, g, b)` lines, then each tile's rows of letters between braces."""
    palette = np.zeros((256, 3), np.uint8)
    for letter, color in re.findall(rb"(?m)^(.) = \((.*)\)", source):
        palette[ord(letter)] = [int(part) for part in color.split(b",")]
    letters = b"".join(b"".join(re.findall(rb"(?m)^\{([^}]*)\}", source)).split())
    return palette[np.frombuffer(letters, np.uint8)].reshape(-1, TILE_SIZE, TILE_SIZE, 3)
