"""What an environment shows: the library's observations, and those that are made from them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nlectl import tables
from nlectl.batch.crops import Crop
from nlectl.core.arguments import Arguments
from nlectl.engine.checks import check_number
from nlectl.engine.observations import Observation, check_keys, layouts
from nlectl.engine.scene import TextWriter
from nlectl.screen.tiles import TILE_SIZE, draw_tiles

CROP_LIMIT = 199
_CROPPED = "glyphs chars colors specials screen_descriptions tty_chars tty_colors".split()
_TILE_CROP = "tiles_crop"  # the glyphs that pixel_crop draws, with stone beyond the edge
_BLSTATS_BEFORE_ALIGNMENT = 26


class Box(NamedTuple):
    """The arguments of Gymnasium's space of that name."""

    low: int
    high: int
    shape: tuple[int, ...]
    dtype: "type[np.integer[Any]]"


@dataclass(frozen=True)
class _Derived:
    sources: tuple[str, ...]
    box: Box | None  # None for text
    make: Callable[[Observation], Any]  # from arrays with a row for each game, to a row for each


class Observer:
    @classmethod
    def of(cls, arguments: Arguments) -> "Observer":
        size = arguments["obs_crop_h"], arguments["obs_crop_w"]
        has_alignment = arguments.get("include_alignment_blstats", True)
        keys, parts = arguments["observation_keys"], arguments.get("text_parts")
        return cls(keys, size, arguments["obs_crop_pad"], has_alignment, parts)

    def __init__(
        self,
        keys: Iterable[str],
        crop_size: tuple[int, int],
        crop_pad: int,
        has_alignment: bool,
        text_parts: Iterable[str] | None = None,
    ) -> None:
        self._crop_size = (
            check_number("obs_crop_h", crop_size[0], 1, CROP_LIMIT),
            check_number("obs_crop_w", crop_size[1], 1, CROP_LIMIT),
        )
        self._crop_pad, self._writer = crop_pad, TextWriter(text_parts)
        self.text_parts = self._writer.parts
        makers = {"pixel": self._pixel, "pixel_crop": self._pixel_crop, "text": self._text}
        self.keys = check_keys(keys, also=(*(f"{key}_crop" for key in _CROPPED), *makers))
        if not has_alignment:
            makers["blstats"] = self._short_blstats
        self.derived = {key: makers[key]() for key in self.keys if key in makers}
        sources = (
            self.derived[key].sources if key in self.derived else (key,) for key in self.keys
        )
        self.native_keys = tuple(dict.fromkeys(key for group in sources for key in group))
        self.crops = [self._crop(key) for key in self.native_keys if key not in layouts()]
        #: What the game itself must show for all of these.
        self.whole_keys = (
            *(key for key in self.native_keys if key in layouts()),
            *(key for crop in self.crops for key in crop.needs),
        )
        made = {crop.name: box_of(crop.source, crop.shape) for crop in self.crops}
        boxes = {**made, **{key: each.box for key, each in self.derived.items()}}
        self.boxes = {key: boxes[key] if key in boxes else box_of(key) for key in self.keys}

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

    def observe_one(self, arrays: Observation, copy: bool) -> dict[str, Any]:
        """From arrays with one row."""
        return {key: rows[0] for key, rows in self.observe_all(arrays, copy).items()}

    def _short_blstats(self) -> _Derived:
        size = _BLSTATS_BEFORE_ALIGNMENT
        box = box_of("blstats", (size,))
        return _Derived(("blstats",), box, lambda arrays: arrays["blstats"][:, :size].copy())

    def _crop(self, key: str) -> Crop:
        if key == _TILE_CROP:
            return Crop(key, "glyphs", self._crop_size, tables.GLYPH_CMAP_OFF)
        source = key.removesuffix("_crop")
        pad = check_number("obs_crop_pad", self._crop_pad, 0, box_of(source).high)
        return Crop(key, source, self._crop_size, pad)

    def _pixel(self) -> _Derived:
        box = _picture_box(layouts()["glyphs"][0])
        return _Derived(("glyphs",), box, lambda arrays: draw_tiles(arrays["glyphs"]))

    def _pixel_crop(self) -> _Derived:
        box = _picture_box(self._crop_size)
        return _Derived((_TILE_CROP,), box, lambda arrays: draw_tiles(arrays[_TILE_CROP]))

    def _text(self) -> _Derived:
        return _Derived(("scene",), None, lambda arrays: self._writer.write(arrays["scene"]))


def box_of(key: str, shape: tuple[int, ...] | None = None) -> Box:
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
    return Box(low, high, shape or whole_shape, dtype.type)


def _picture_box(squares: tuple[int, ...]) -> Box:
    return Box(0, 255, (*(TILE_SIZE * count for count in squares), 3), np.uint8)
