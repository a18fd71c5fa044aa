"""The library's readers of ttyrec bytes: records, nle's arrays, and a terminal for people."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.loader import library
from nlectl.screen.symbol_sets import CODE_POINTS

Arrays = dict[str, NDArray[Any]]

#: The header of a record in version 1. Later versions add a byte, the channel.
PLAIN_HEADER_SIZE = 12

_RECORD = np.dtype([("time", "i8"), ("start", "u4"), ("size", "u4"), ("channel", "u1")], align=True)


class Channel(IntEnum):
    OUTPUT = 0
    KEY = 1
    SCORE = 2


def record_size_limit() -> int:
    return int(library().c.NLECTL_MAX_RECORD_SIZE)


def screen_limit() -> tuple[int, int]:
    return library().c.NLECTL_MAX_ROWS, library().c.NLECTL_MAX_COLUMNS


@dataclass(frozen=True)
class Batch:
    """Whole records. `records` has each one's time, channel, and start and size in `data`."""

    data: bytes
    records: NDArray[np.void]

    def native_from(self, first: int) -> tuple[bytes, Any, int]:
        rest = self.records[first:]
        return self.data, library().ffi.from_buffer("nlectl_record[]", rest), len(rest)


def find_records(data: bytes, has_channels: bool) -> Batch:
    """The records that `data` starts with, up to the first that is not whole or not valid."""
    records = np.empty(len(data) // PLAIN_HEADER_SIZE, _RECORD)
    room = library().ffi.from_buffer("nlectl_record[]", records)
    found = records[: library().c.nlectl_find_records(data, len(data), has_channels, room)].copy()
    end = int(found[-1]["start"] + found[-1]["size"]) if len(found) else 0
    return Batch(data[:end], found)


def _owned(pointer: Any, destroy: Any) -> Any:
    if not pointer:
        raise MemoryError("no memory is left for a terminal")
    return library().ffi.gc(pointer, destroy)


def frame_layouts(rows: int, columns: int) -> dict[str, tuple[tuple[int, ...], str]]:
    """The shape of one frame in each of nle's arrays, and its type."""
    return {
        "tty_chars": ((rows, columns), "uint8"),
        "tty_colors": ((rows, columns), "int8"),
        "tty_cursor": ((2,), "int16"),
        "timestamps": ((), "int64"),
        "keypresses": ((), "uint8"),
        "scores": ((), "int32"),
    }


class Converter:
    """Fills arrays as nle's converter does."""

    def __init__(self, rows: int, columns: int, has_keys: bool) -> None:
        c = library().c
        created = c.nlectl_create_converter(rows, columns, has_keys)
        self._native = _owned(created, c.nlectl_destroy_converter)
        self.layouts = frame_layouts(rows, columns)
        self._arrays: Arrays = {}
        self._frames = library().ffi.new("nlectl_frames *")

    def begin(self, capacity: int) -> None:
        """Start on new arrays, with room for so many frames."""
        layouts = self.layouts.items()
        self.fill({key: np.empty((capacity, *shape), dtype) for key, (shape, dtype) in layouts})

    def fill(self, arrays: Arrays) -> None:
        """Start on the caller's C-contiguous arrays. Any key of `layouts` may be left out."""
        capacity, ffi = len(next(iter(arrays.values()))), library().ffi
        self._frames.count = self._frames.capacity = 0
        self._arrays = {key: arrays[key] for key in self.layouts if key in arrays}
        for key, (shape, dtype) in self.layouts.items():
            pointer = ffi.NULL
            if (array := arrays.get(key)) is not None:
                if array.shape != (capacity, *shape) or array.dtype != dtype:
                    raise ValueError(f"{key} must be {dtype}, of shape {(capacity, *shape)}")
                pointer = ffi.from_buffer(f"{dtype}_t[]", array, require_writable=True)
            setattr(self._frames, key, pointer)
        self._frames.capacity = capacity

    def convert(self, batch: Batch, first: int) -> int:
        """Take records from `first` until the arrays are full. Returns the next one's index."""
        taken = library().c.nlectl_convert(self._native, *batch.native_from(first), self._frames)
        return first + int(taken)

    @property
    def count(self) -> int:
        return int(self._frames.count)

    def arrays(self) -> Arrays:
        return {key: array[: self.count] for key, array in self._arrays.items()}


class Emulator:
    """A terminal like xterm. `view` is its `nlectl_view`, which is always current."""

    def __init__(self, native: Any) -> None:
        self._native = _owned(native, library().c.nlectl_destroy_emulator)
        self.view = library().c.nlectl_emulator_view(native)

    @classmethod
    def of_size(cls, rows: int, columns: int, *, widens: bool, is_direct: bool) -> "Emulator":
        return cls(library().c.nlectl_create_emulator(rows, columns, widens, is_direct))

    def copy(self) -> "Emulator":
        return Emulator(library().c.nlectl_copy_emulator(self._native))

    def take(self, batch: Batch, first: int, last_frame: int, stop_at_clear: bool) -> int:
        """Take records from `first`, and return the index of the one that it stopped before."""
        emulate = library().c.nlectl_emulate
        return first + int(
            emulate(self._native, *batch.native_from(first), last_frame, stop_at_clear)
        )

    def screen(self) -> tuple[NDArray[np.uint32], NDArray[np.int8]]:
        """Each cell's code point and colour."""
        view, code_page = self.view, library().c.NLECTL_CODE_PAGE
        memory = library().ffi.buffer(view.cells, 4 * view.rows * view.columns)
        cells = np.frombuffer(memory, np.uint32).reshape(view.rows, view.columns)
        codes = cells & np.uint32(0xFFFFFF)
        high = codes >= code_page
        codes[high] = CODE_POINTS[codes[high] - code_page]
        return codes, (cells >> 24).astype(np.int8)
