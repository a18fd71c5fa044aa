"""Large values that many states hold, kept once, and how much memory a value takes."""

import gc
import sys
from collections.abc import Hashable
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

Value = TypeVar("Value", bound=Hashable)

#: Shorter bytes cost less than an entry in the table.
LEAST_SHARED_SIZE = 64
_ALIGNMENT = 16
_ROW_SIZE = 112
_PARTS_OF_THE_PROGRAM = (type, ModuleType, FunctionType, BuiltinFunctionType)


class SharedValues:
    def __init__(self) -> None:
        #: For each value: the one copy of it, its number of holders, and its size.
        self._rows: dict[Any, list[Any]] = {}
        self._size = 0

    @property
    def size(self) -> int:
        return self._size + sys.getsizeof(self._rows)

    def hold(self, value: Value) -> Value:
        """Returns the one copy. The large bytes within any other value are held separately."""
        if not (row := self._rows.get(value)):
            size = _ROW_SIZE + (_own_size(value) if type(value) is bytes else measure(value)[0])
            row = self._rows[value] = [value, 0, size]
            self._size += size
        row[1] += 1
        kept: Value = row[0]
        return kept

    def release(self, value: Hashable) -> None:
        row = self._rows[value]
        row[1] -= 1
        if not row[1]:
            self._size -= self._rows.pop(value)[2]


def measure(value: Any) -> tuple[int, list[bytes]]:
    """The memory of all that a value holds but its large bytes, and those."""
    size, large, seen, waiting = 0, [], set[int](), [value]
    while waiting:
        each = waiting.pop()
        is_cached = type(each) is int and -5 <= each <= 256
        if is_cached or id(each) in seen or isinstance(each, _PARTS_OF_THE_PROGRAM):
            continue
        seen.add(id(each))
        if type(each) is bytes and len(each) >= LEAST_SHARED_SIZE:
            large.append(each)
            continue
        size += _own_size(each)
        waiting += [each.base] if isinstance(each, np.ndarray) else gc.get_referents(each)
    return size, large


def _own_size(value: Any) -> int:
    size = sys.getsizeof(value)
    return size + -size % _ALIGNMENT
