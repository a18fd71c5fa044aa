"""The observations: their names, their arrays, and their text."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.engine.loader import library
from nlectl.errors import SettingsError

Observation = dict[str, NDArray[Any]]

DEFAULT_KEYS = ("glyphs", "blstats", "message")

#: Every key, in the order of `nlectl_observation`.
OBSERVATION_KEYS: tuple[str, ...]


def __getattr__(name: str) -> Any:
    if name == "OBSERVATION_KEYS":
        return tuple(layouts())
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@cache
def layouts() -> dict[str, tuple[tuple[int, ...], np.dtype[Any]]]:
    """Each observation's shape and type."""
    loaded = library()
    rows = map(loaded.c.nlectl_observation_layout, range(loaded.c.NLECTL_OBSERVATION_COUNT))
    return {
        loaded.string(row.name): (
            tuple(filter(None, row.shape)),
            np.dtype(loaded.string(row.dtype)),
        )
        for row in rows
    }


def check_keys(keys: Iterable[str]) -> tuple[str, ...]:
    keys = (keys,) if isinstance(keys, str) else tuple(dict.fromkeys(keys))
    for key in keys:
        if key not in layouts():
            raise SettingsError(
                f"unknown observation {key!r}", f"Choose from: {', '.join(layouts())}."
            )
    return keys


def allocate(keys: Iterable[str]) -> Observation:
    return {key: np.zeros(*layouts()[key]) for key in keys}


def text(observation: NDArray[Any] | bytes) -> str:
    """The text in an array of bytes, with one line for each row. It never raises.

    A row ends at its first zero byte. Bytes that are not UTF-8 become U+FFFD.
    """
    if isinstance(observation, bytes | bytearray | memoryview):
        return bytes(observation).partition(b"\0")[0].decode("utf-8", "replace")
    array = np.asarray(observation).astype(np.uint8, copy=False)
    if array.ndim <= 1:
        return text(array.tobytes())
    return "\n".join(text(row) for row in array).rstrip("\n")
