"""The observations: their names, their arrays, and their text."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.errors import SettingsError
from nlectl.loader import library

Observation = dict[str, NDArray[Any]]

DEFAULT_KEYS = ("glyphs", "blstats", "message")

#: nle's 17 keys. `layouts` has those and the prompt's.
OBSERVATION_KEYS: tuple[str, ...]


def __getattr__(name: str) -> Any:
    if name == "OBSERVATION_KEYS":
        return tuple(layouts())[: library().c.NLECTL_PROMPT_STATE]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@cache
def layouts() -> dict[str, tuple[tuple[int, ...], "np.dtype[Any]"]]:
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


def check_keys(keys: Iterable[str], also: Iterable[str] = ()) -> tuple[str, ...]:
    known = (*layouts(), *also)
    keys = tuple(keys) if isinstance(keys, Iterable) and not isinstance(keys, str) else (keys,)
    for key in keys:
        if key not in known:
            raise SettingsError(f"unknown observation {key!r}", f"Choose from: {', '.join(known)}.")
    return tuple(dict.fromkeys(keys))


def allocate(keys: Iterable[str], *count: int) -> Observation:
    """Arrays for one game, or with a row for each of `count` tasks."""
    chosen = {key: layouts()[key] for key in check_keys(keys)}
    arrays = {key: np.zeros((*count, *shape), dtype) for key, (shape, dtype) in chosen.items()}
    for key, array in arrays.items():
        # Here the library rewrites only what has changed, so a user's write would stay.
        array.flags.writeable = not count and key != "screen_descriptions"
    return arrays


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
