"""The space of the `text` observation."""

import multiprocessing
import string
from collections.abc import Sequence
from typing import Any

from gymnasium import spaces
from gymnasium.vector import utils

from nlectl.engine.scene import SIZE_LIMIT
from nlectl.pickling import pickled_from

_ROW = SIZE_LIMIT + 1  # with the zero byte that ends a text


@pickled_from("nlectl.envs")
class TextSpace(spaces.Text):
    """Gymnasium's `Text`, which also works in the shared memory of an async vector environment.

    That environment reads its shared memory once, and from then on copies what it has read. This
    suits arrays, which are views, but leaves a `Text` as it was before the first reset.
    """

    def __init__(self) -> None:
        characters = string.ascii_letters + string.digits + string.punctuation + " \n"
        super().__init__(SIZE_LIMIT, charset=characters)


class _SharedTexts(Sequence[Any]):
    """A view of each environment's text. A copy of it is a tuple."""

    def __init__(self, memory: Any, count: int) -> None:
        self._memory, self._count = memory, count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        rows = range(self._count)[index]
        if isinstance(rows, range):
            return tuple(self[row] for row in rows)
        return self._memory[rows * _ROW : (rows + 1) * _ROW].partition(b"\0")[0].decode()

    def __deepcopy__(self, memo: dict[int, Any]) -> tuple[str, ...]:
        return tuple(self)


@utils.create_shared_memory.register(TextSpace)
def _create(space: TextSpace, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return ctx.RawArray("c", n * _ROW)


@utils.read_from_shared_memory.register(TextSpace)
def _read(space: TextSpace, shared_memory: Any, n: int = 1) -> Any:
    return _SharedTexts(shared_memory, n)


@utils.write_to_shared_memory.register(TextSpace)
def _write(space: TextSpace, index: int, value: str, shared_memory: Any) -> None:
    shared_memory[index * _ROW : index * _ROW + len(value) + 1] = value.encode("ascii") + b"\0"
