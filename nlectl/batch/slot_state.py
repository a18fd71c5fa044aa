"""An episode at one moment: its game, and the task's own counts."""

from functools import cache
from typing import Any

import numpy as np

from nlectl.engine.snapshot import Snapshot
from nlectl.errors import FormatError
from nlectl.loader import library

FORMAT = 1

_SCALARS = {
    "double": "f8",
    "int64_t": "i8",
    "uint64_t": "u8",
    "int32_t": "i4",
    "uint32_t": "u4",
    "int16_t": "i2",
    "uint16_t": "u2",
    "_Bool": "?",
}


@cache
def record_type(struct: str) -> np.dtype[Any]:
    """The numpy type that is laid out as one of the header's structs."""
    ffi = library().ffi

    def convert(kind: Any) -> np.dtype[Any]:
        if kind.kind == "array":
            return np.dtype((convert(kind.item), kind.length))
        if kind.kind == "struct":
            return np.dtype([(name, convert(field.type)) for name, field in kind.fields], True)
        return np.dtype(_SCALARS[kind.cname])

    return convert(ffi.typeof(struct))


class EpisodeState:
    """It never changes. A pickled one holds each count by name, and the game's seeds and keys."""

    __slots__ = ("game", "outcome", "progress")

    def __init__(self, game: Snapshot | None, progress: bytes, outcome: bytes) -> None:
        self.game = game  # None before the first reset
        self.progress = progress  # an nlectl_progress
        self.outcome = outcome  # an nlectl_outcome

    @property
    def steps(self) -> int:
        return int(np.frombuffer(self.progress, record_type("nlectl_progress"))["steps"][0])

    def __deepcopy__(self, memo: dict[int, Any]) -> "EpisodeState":
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "game": self.game,
            "progress": _named(np.frombuffer(self.progress, record_type("nlectl_progress"))[0]),
            "outcome": _named(np.frombuffer(self.outcome, record_type("nlectl_outcome"))[0]),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, FORMAT)
        self.game = state["game"]
        self.progress = _packed(state["progress"], "nlectl_progress")
        self.outcome = _packed(state["outcome"], "nlectl_outcome")


def check_format(state: dict[str, Any], known: int) -> None:
    if state["format"] != known:
        raise FormatError(
            f"this pickle has format {state['format']}, and this nlectl reads format {known}",
            "A newer nlectl may read it.",
        )


def _named(record: Any) -> Any:
    names = record.dtype.names
    return {name: _named(record[name]) for name in names} if names else record.tolist()


def _packed(values: dict[str, Any], struct: str) -> bytes:
    ffi = library().ffi
    return bytes(ffi.buffer(ffi.new(f"{struct} *", values)))
