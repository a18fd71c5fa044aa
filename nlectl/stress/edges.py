"""Sets of the coverage profile's edges. A set is an integer, whose bit N stands for edge N."""

import base64
import zlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

from nlectl.loader import library


@cache
def flags() -> NDArray[np.bool_]:
    """Which edges this process's games have taken. It may be written."""
    table = library().c.nlectl_coverage()
    return np.frombuffer(library().ffi.buffer(table.reached, table.count), np.bool_)


def take(_journal: object = None) -> dict[str, str]:
    """A worker's request: the edges since the last one."""
    taken = from_flags(flags())
    flags()[:] = False
    return {"edges": encode(taken)}


def from_flags(marked: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(marked, bitorder="little"), "little")


def to_flags(edges: int, count: int) -> NDArray[np.bool_]:
    packed = np.frombuffer(edges.to_bytes((count + 7) // 8, "little"), np.uint8)
    return np.unpackbits(packed, count=count, bitorder="little").view(np.bool_)


def encode(edges: int) -> str:
    packed = edges.to_bytes((edges.bit_length() + 7) // 8, "little")
    return base64.b64encode(zlib.compress(packed, 1)).decode()


def decode(text: str) -> int:
    return int.from_bytes(zlib.decompress(base64.b64decode(text)), "little")
