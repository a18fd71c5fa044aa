"""The arrays that a step copies its observation into: `nlectl_outputs`.

numpy takes several times as long to make a small array as the library takes to fill it. So an
observation that nothing refers to any more is filled anew, as an allocator would reuse its memory.

That must not show, so an array is reused only if its reference count, shape, dtype and flags are as
they were when it was new. Asking numpy for these would add a quarter to a step. Instead the library
compares the bytes of the array's object, whose layout is part of numpy's C interface.
"""

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.engine.observations import Observation
from nlectl.loader import library

#: New sets are made so seldom that keeping all observations costs little more than plain copies.
_MISSES_FOR_A_NEW_SET = 63
_MOST_SETS, _MOST_BYTES = 32, 256 << 20
#: A set that has been in use at so many of its turns in a row is kept for good.
_KEPT_FOR_GOOD = 16
#: A PyArrayObject, up to its list of weak references.
_FIELDS = ("data", "nd", "dimensions", "strides", "base", "descr", "flags", "weakreflist")
_WORD = np.dtype(np.intp).itemsize


def _describing(array: NDArray[Any]) -> list[tuple[Any, int]]:
    """The memory that describes an array, as pointers and sizes. The first holds the others."""
    ffi = library().ffi
    start = ffi.cast("char *", id(array))
    fields = ffi.cast("char **", start + object.__basicsize__)
    lists = [
        (fields[_FIELDS.index(name)], array.ndim * _WORD) for name in ("dimensions", "strides")
    ]
    return [(start, object.__basicsize__ + len(_FIELDS) * _WORD), *lists]


class _Arrays:
    def __init__(self, sources: Observation, games: int) -> None:
        ffi = library().ffi
        # An array that is lent its memory cannot be resized, and any view of it refers to it.
        self.by_key = {key: np.asarray(np.empty_like(a).data) for key, a in sources.items()}
        self._targets = [ffi.from_buffer(array) for array in self.by_key.values()]
        copies = [
            (target, ffi.from_buffer(source), source.nbytes // games)
            for target, source in zip(self._targets, sources.values(), strict=True)
        ]
        watched = [part for parts in map(_describing, self.by_key.values()) for part in parts]
        self._when_new = [ffi.new("char[]", ffi.buffer(*part)[:]) for part in watched]
        guards = [
            (now, new, size) for (now, size), new in zip(watched, self._when_new, strict=True)
        ]
        self._lists = [ffi.new("nlectl_span[]", [*spans, ()]) for spans in (guards, copies)]
        self.native = ffi.new("nlectl_outputs *", self._lists)
        self.misses = 0


class OutputBuffers:
    """Sets of arrays take turns. There come to be one more than the observations that are held."""

    def __init__(self, sources: Observation, games: int) -> None:
        self._sources, self._games = sources, games
        self._sets = deque(_Arrays(sources, games) for _ in range(2))
        #: What to give the next step.
        self.native = self._sets[0].native
        self._misses = 0

    def take(self) -> Observation | None:
        """The observation that the step has filled, if one was free."""
        sets = self._sets
        arrays = sets[0]
        sets.rotate(-1)
        self.native = sets[0].native
        if arrays.native.were_filled:
            arrays.misses = 0
            return arrays.by_key.copy()
        arrays.misses += 1
        self._misses += 1
        if not self._misses % _MISSES_FOR_A_NEW_SET:
            self._add_set()
        return None

    def _add_set(self) -> None:
        sets, size = self._sets, sum(array.nbytes for array in self._sources.values())
        has_room = len(sets) < min(_MOST_SETS, _MOST_BYTES // size)
        sets.append(_Arrays(self._sources, self._games))
        if sets[-2].misses >= _KEPT_FOR_GOOD or not has_room:
            del sets[-2]
