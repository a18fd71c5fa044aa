"""What an environment shows: the library's observations, and those that are made from them."""

import string
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from nlectl.engine import tables
from nlectl.engine.observations import Observation, check_keys, layouts
from nlectl.engine.settings import check_number
from nlectl.engine.tiles import TILE_SIZE, draw_tiles
from nlectl.envs import text_view

CROP_LIMIT = 199
_CROPPED = "glyphs chars colors specials screen_descriptions tty_chars tty_colors".split()


@dataclass(frozen=True)
class _Derived:
    sources: tuple[str, ...]
    space: spaces.Space[Any]
    make: Callable[[Observation], Any]  # from arrays with a row for each game, to a row for each


class Observer:
    def __init__(self, keys: Iterable[str], crop_size: tuple[int, int], crop_pad: int) -> None:
        self._crop_size = (
            check_number("obs_crop_h", crop_size[0], 1, CROP_LIMIT),
            check_number("obs_crop_w", crop_size[1], 1, CROP_LIMIT),
        )
        self._crop_pad = crop_pad
        makers = {"pixel": self._pixel, "pixel_crop": self._pixel_crop, "text": self._text}
        self.keys = check_keys(keys, also=(*(f"{key}_crop" for key in _CROPPED), *makers))
        self.derived = {
            key: makers[key]() if key in makers else self._crop(key.removesuffix("_crop"))
            for key in self.keys
            if key not in layouts()
        }
        sources = (
            self.derived[key].sources if key in self.derived else (key,) for key in self.keys
        )
        self.native_keys = tuple(dict.fromkeys(key for group in sources for key in group))
        self.space = spaces.Dict(
            {
                key: self.derived[key].space if key in self.derived else _box(key)
                for key in self.keys
            }
        )

    def observe_all(self, arrays: Observation, copy: bool) -> dict[str, Any]:
        derived = self.derived
        return {
            key: derived[key].make(arrays)
            if key in derived
            else arrays[key].copy()
            if copy
            else arrays[key]
            for key in self.keys
        }

    def observe_one(self, arrays: Observation, index: int, copy: bool) -> dict[str, Any]:
        one = {key: arrays[key][index : index + 1] for key in self.native_keys}
        return {key: rows[0] for key, rows in self.observe_all(one, copy).items()}

    def _crop(self, key: str) -> _Derived:
        whole = _box(key)
        pad = check_number("obs_crop_pad", self._crop_pad, 0, int(whole.high.max()))
        centre = "tty_cursor" if key.startswith("tty_") else "blstats"
        space = _box(key, self._crop_size + whole.shape[2:])
        return _Derived((key, centre), space, lambda arrays: self._cut(arrays, key, centre, pad))

    def _cut(self, arrays: Observation, key: str, centre: str, pad: int) -> NDArray[Any]:
        grids, places = arrays[key], arrays[centre].astype(np.intp, copy=False)
        axes = (0, 1) if centre == "tty_cursor" else (tables.NLE_BL_Y, tables.NLE_BL_X)
        rows, columns = (
            places[:, axis, None] + np.arange(size) - size // 2
            for axis, size in zip(axes, self._crop_size, strict=True)
        )
        kept_rows = np.minimum(np.maximum(rows, 0), grids.shape[1] - 1)
        kept_columns = np.minimum(np.maximum(columns, 0), grids.shape[2] - 1)
        games = np.arange(len(grids))[:, None, None]
        crops: NDArray[Any] = grids[games, kept_rows[:, :, None], kept_columns[:, None, :]]
        crops[(rows != kept_rows)[:, :, None] | (columns != kept_columns)[:, None, :]] = pad
        return crops

    def _pixel(self) -> _Derived:
        space = _picture_space(layouts()["glyphs"][0])
        return _Derived(("glyphs",), space, lambda arrays: draw_tiles(arrays["glyphs"]))

    def _pixel_crop(self) -> _Derived:
        def make(arrays: Observation) -> NDArray[np.uint8]:
            return draw_tiles(self._cut(arrays, "glyphs", "blstats", tables.GLYPH_CMAP_OFF))

        return _Derived(("glyphs", "blstats"), _picture_space(self._crop_size), make)

    def _text(self) -> _Derived:
        def make(arrays: Observation) -> tuple[str, ...]:
            games = range(len(arrays["blstats"]))
            rows = ({key: arrays[key][index] for key in text_view.SOURCES} for index in games)
            return tuple(map(text_view.describe, rows))

        characters = string.ascii_letters + string.digits + string.punctuation + " \n"
        return _Derived(
            text_view.SOURCES, spaces.Text(text_view.SIZE_LIMIT, charset=characters), make
        )


def _box(key: str, shape: tuple[int, ...] | None = None) -> spaces.Box:
    whole_shape, dtype = layouts()[key]
    largest = {
        "glyphs": tables.MAX_GLYPH,
        "inv_glyphs": tables.MAX_GLYPH,
        "colors": 15,
        "tty_colors": 31,
        "inv_letters": 127,
        "inv_oclasses": tables.MAXOCLASSES,
    }
    widest = np.iinfo(np.int32 if dtype.itemsize >= 4 else np.uint8)
    low, high = (0, largest[key]) if key in largest else (widest.min, widest.max)
    return spaces.Box(low, high, shape or whole_shape, dtype.type)


def _picture_space(squares: tuple[int, ...]) -> spaces.Box:
    return spaces.Box(0, 255, (*(TILE_SIZE * count for count in squares), 3), np.uint8)
