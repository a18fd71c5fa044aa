"""Writes an animated GIF a frame at a time, and of each frame only the part that changed."""

import struct
from collections.abc import Iterable
from typing import IO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nlectl.loader import library

Pixels = NDArray[np.uint8]

_HAS_256_COLORS = 0xF7
_LOOP_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\0\0\0"
_STAYS_SHOWN = 0x04
_BLOCK_SIZE = 255


def write_gif(frames: Iterable[tuple[Pixels, int]], palette: Pixels, file: IO[bytes]) -> None:
    """A frame is indices into 256 RGB colours, and the hundredths of a second that it lasts."""
    shown = None
    for picture, delay in frames:
        if shown is None:
            file.write(b"GIF89a" + struct.pack("<2HB2x", *picture.shape[::-1], _HAS_256_COLORS))
            file.write(palette.tobytes() + _LOOP_FOREVER)
        changed = np.ones(picture.shape, bool) if shown is None else picture != shown
        rows, columns = _span(changed.any(axis=1)), _span(changed.any(axis=0))
        part = picture[rows, columns]
        file.write(b"!\xf9\x04" + struct.pack("<BH2x", _STAYS_SHOWN, delay))
        file.write(b"," + struct.pack("<4Hx", columns.start, rows.start, *part.shape[::-1]))
        file.write(_image_data(part.tobytes()))
        shown = picture
    file.write(b";")


def _span(changed: ArrayLike) -> slice:
    places = np.flatnonzero(changed).tolist() or [0]
    return slice(places[0], places[-1] + 1)


def _image_data(pixels: bytes) -> bytes:
    codes = bytearray(2 * len(pixels) + 4)
    size = library().c.nlectl_gif_codes(pixels, len(pixels), library().ffi.from_buffer(codes))
    blocks = (codes[at : min(at + _BLOCK_SIZE, size)] for at in range(0, size, _BLOCK_SIZE))
    return b"\x08" + b"".join(bytes([len(block)]) + block for block in blocks) + b"\0"
