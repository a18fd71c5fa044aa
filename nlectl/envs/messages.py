"""The `messages` of a plain environment's `info`."""

import math
from typing import Any


class Messages(list[str]):
    """A list that survives being averaged, as PufferLib averages every list in an `info`."""

    __slots__ = ()

    def mean(self, **_: Any) -> float:
        """`numpy.mean` calls this."""
        return math.nan

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)
