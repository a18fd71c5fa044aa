"""Windows on observations, which the library cuts after each step: `nlectl_crop`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nlectl.engine.observations import Observation, layouts
from nlectl.loader import library


@dataclass(frozen=True)
class Crop:
    name: str
    source: str
    size: tuple[int, int]
    pad: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.size + layouts()[self.source][0][2:]

    @property
    def needs(self) -> tuple[str, str]:
        """The observations that it is cut from and centred by."""
        return self.source, "tty_cursor" if self.source.startswith("tty_") else "blstats"


def add_crops(crops: Sequence[Crop], slots: Any) -> tuple[Observation, Any]:
    """Have each slot cut into its row of new arrays. Keep both results while the slots run."""
    ffi, numbers = library().ffi, list(layouts())
    arrays = {c.name: np.zeros((len(slots), *c.shape), layouts()[c.source][1]) for c in crops}
    fields = [
        (numbers.index(crop.source), *crop.size, crop.pad, ffi.from_buffer(arrays[crop.name][row]))
        for row in range(len(slots))
        for crop in crops
    ]
    native = ffi.new("nlectl_crop[]", fields)
    for row, slot in enumerate(slots):
        slot.crops, slot.crop_count = native + row * len(crops), len(crops)
    for array in arrays.values():
        array.flags.writeable = False  # `copy=False` shows them, and promises that
    return arrays, native
