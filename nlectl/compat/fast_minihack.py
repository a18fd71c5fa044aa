"""Faster methods for the real minihack, which give the values that its own would.

A method is replaced only if its source is one that this was written against, so a fork's stays.
Each replacement leaves every unusual case to the method that it replaces.
"""

import hashlib
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from nlectl.compat.fast_step import READS_ONLY_NUMBERS
from nlectl.engine.observations import layouts

Method = Callable[..., Any]

#: How the SHA-256 of each method's source begins. It is the same from minihack 0.1.1 to 1.0.2.
_KNOWN = {
    "_reward_fn": "ed2d1533655a03bd",
    "_crop_observation": "2cfdb6416f7246d5",
    "screen_contains": "df2a737a4f3ff1a0",
    "glyph_id_to_rgb": "0bfafd85480f4eef",
    "_glyph_to_rgb": "757a006e9eace4b0",
}


def speed_up(env: Any, mapper: Any) -> None:
    """Takes the classes MiniHack and GlyphMapper."""
    if reward := _known(env, "_reward_fn"):
        READS_ONLY_NUMBERS[reward] = None
    if crop := _known(env, "_crop_observation"):
        env._crop_observation = wraps(crop)(_cropping(crop))
    if search := _known(env, "screen_contains"):
        env.screen_contains = wraps(search)(_searching(search))
    if (draw := _known(mapper, "_glyph_to_rgb")) and (tile := _known(mapper, "glyph_id_to_rgb")):
        mapper._glyph_to_rgb = wraps(draw)(_drawing(draw, tile))


def _known(cls: Any, name: str) -> Method | None:
    try:
        method: Method = vars(cls)[name]
        source = inspect.getsource(method.__code__)
    except (AttributeError, KeyError, OSError, TypeError):
        return None
    digest = hashlib.sha256(source.strip().encode()).hexdigest()
    return method if digest.startswith(_KNOWN[name]) else None


def _cropping(its_own: Method) -> Method:
    def crop(self: Any, obs: Any, loc: Any) -> Any:
        """minihack pads the whole map. This copies the window alone."""
        height, width, pad = self.obs_crop_h, self.obs_crop_w, self.obs_crop_pad
        if not (
            type(obs) is type(loc) is np.ndarray
            and type(height) is type(width) is type(pad) is int
            and obs.ndim == 2
            and loc.dtype.char in "lB"
            and height == width > 0  # otherwise its padding is lopsided
            and 0 <= pad <= 127  # which fits any array
        ):
            return its_own(self, obs, loc)
        (x, y), (rows, columns), reach = loc.tolist(), obs.shape, width // 2
        top, bottom, left, right = y - reach, y + reach + 1, x - reach, x + reach + 1
        if not (0 <= y < rows and 0 <= x < columns) or rows + columns + width > 255:
            return its_own(self, obs, loc)  # which counts in bytes from the terminal's cursor
        if top >= 0 and left >= 0 and bottom <= rows and right <= columns:
            return obs[top:bottom, left:right].copy()
        window = np.zeros((bottom - top, right - left), obs.dtype)
        if pad:
            window[:] = pad
        shown = obs[max(top, 0) : bottom, max(left, 0) : right]
        window[max(-top, 0) : rows - top, max(-left, 0) : columns - left] = shown
        return window

    return crop


def _searching(its_own: Method) -> Method:
    def contains(self: Any, name: Any, observation: Any = None) -> Any:
        """minihack decodes each of the 1,659 squares. This searches those with a text, at once."""
        frame = self.last_observation if observation is None else observation
        squares = frame[self._scr_descr_index]
        if not (
            type(name) is str
            and name.isascii()
            and name.isprintable()
            and name
            and type(squares) is np.ndarray
            and (squares.shape, squares.dtype) == layouts()["screen_descriptions"]
        ):
            return its_own(self, name, observation)
        texts, width = squares[squares[..., 0] != 0].tobytes(), squares.shape[2]
        if not texts.isascii() or any(texts[width - 1 :: width]):  # which it may fail to decode
            return its_own(self, name, observation)
        found = texts.find(name.encode())
        if found >= 0 and 0 in texts[found - found % width : found]:  # past the end of a text
            return its_own(self, name, observation)
        return found >= 0

    return contains


def _drawing(its_own: Method, tile_of: Method) -> Method:
    def draw(self: Any, glyphs: Any) -> Any:
        """minihack copies the picture so far for each tile that it adds. This adds all at once."""
        is_plain = type(glyphs) is np.ndarray and glyphs.ndim == 2 and glyphs.size > 1
        if not is_plain or getattr(self.glyph_id_to_rgb, "__func__", None) is not tile_of:
            return its_own(self, glyphs)
        kinds, places = np.unique(glyphs, return_inverse=True)
        tiles = [tile_of(self, glyph) for glyph in kinds]
        if len({(tile.shape, tile.dtype) for tile in tiles}) > 1:
            return its_own(self, glyphs)
        (rows, columns), (height, width, *colours) = glyphs.shape, tiles[0].shape
        grid = np.stack(tiles)[places.reshape(rows, columns)].swapaxes(1, 2)
        return grid.reshape(rows * height, columns * width, *colours)

    return draw
