"""Turns a crash's addresses into functions, files and lines."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from nlectl.artifacts import line_table
from nlectl.loader import library


@dataclass(frozen=True)
class Frame:
    #: As the source names it.
    function: str
    #: "nethack/src/mklev.c" is NetHack's, and "native/game/yield.c" is nlectl's.
    file: str
    #: 0 where the optimiser made one instruction out of several lines.
    line: int


def symbolize(addresses: Iterable[int]) -> list[Frame]:
    """The frames of `GameCrashed.addresses`, innermost first, with inlined calls expanded.

    An address outside the library's C code gives no frame.
    """
    return [Frame(*place) for address in addresses for place in _table().look_up(address)]


@cache
def _table() -> line_table.LineTable:
    return line_table.LineTable.parse(library().read(line_table.FILE_NAME))
