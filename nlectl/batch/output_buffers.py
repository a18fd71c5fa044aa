"""The arrays that a step copies its observation into: `nlectl_output`.

numpy takes several times as long to make a small array as the library takes to fill it. So an
observation that nothing refers to any more is filled anew, as an allocator would reuse its memory.
"""

from sys import getrefcount
from typing import Any

import numpy as np

from nlectl.engine.observations import Observation
from nlectl.loader import library

#: Arrays that someone has kept are replaced, but so seldom that keeping them all costs no more.
_MISSES_BEFORE_REPLACING = 63
_view = np.ndarray.view


class _Arrays:
    __slots__ = ("all", "native", "references_when_free")

    def __init__(self, sources: Observation, games: int) -> None:
        ffi = library().ffi
        # An array that is lent its memory cannot be resized, and any view of it refers to it.
        self.all = tuple(np.asarray(np.empty_like(array).data) for array in sources.values())
        self.native = ffi.new("nlectl_output[]", len(sources) + 1)
        for index, source in enumerate(sources.values()):
            native = self.native[index]
            native.target, native.source = map(ffi.from_buffer, (self.all[index], source))
            native.size = source.nbytes // games
        self.references_when_free = sum(map(getrefcount, self.all))


class OutputBuffers:
    """Two sets take turns, as a loop holds its last observation while it asks for the next."""

    def __init__(self, sources: Observation, games: int) -> None:
        self._sources, self._games = sources, games
        self._next, self._last = _Arrays(sources, games), _Arrays(sources, games)
        self._nothing = library().ffi.NULL, None
        self._misses = 0

    def take(self) -> tuple[Any, Observation | None]:
        """What to give the step, and the observation that it will fill if one is free."""
        arrays = self._next
        self._next, self._last = self._last, arrays
        if sum(map(getrefcount, arrays.all)) != arrays.references_when_free:
            self._misses += 1
            if self._misses % _MISSES_BEFORE_REPLACING:
                return self._nothing
            self._last = arrays = _Arrays(self._sources, self._games)
        # New views, since the user may have changed an earlier one's shape or flags.
        return arrays.native, dict(zip(self._sources, map(_view, arrays.all)))  # noqa: B905 (slow)
