"""Which game comes next. Each pass over a shard has an order that follows from the seed alone."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.engine.checks import check_number
from nlectl.errors import SettingsError

_SHARD_LIMIT = 1 << 20


def check_shard(shard: Any) -> tuple[int, int]:
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise SettingsError(f"shard is (rank, world_size), not {shard!r:.60}")
    count = check_number("a shard's world_size", shard[1], 1, _SHARD_LIMIT)
    return check_number("a shard's rank", shard[0], 0, count - 1), count


def loader_worker() -> tuple[int, int]:
    """This process's number among the workers of a PyTorch DataLoader, and their count."""
    module = sys.modules.get("torch.utils.data")
    worker = module and module.get_worker_info()
    return (worker.id, worker.num_workers) if worker else (0, 1)


class Order:
    """A turn counts the games that have been begun, over all passes."""

    def __init__(
        self, count: int, shards: list[tuple[int, int]], seed: int | None, loops: bool
    ) -> None:
        """The shards are cut before any shuffle, so that they are disjoint whatever their seeds."""
        self._games = np.arange(count)
        for rank, size in shards:
            self._games = self._games[rank::size]
        self._seed, self._loops, self._shards = seed, loops, shards
        self._pass: tuple[int, NDArray[np.intp]] = (-1, self._games)

    def __len__(self) -> int:
        return len(self._games)

    def game_at(self, turn: int) -> int | None:
        """Its place among the dataset's games, or None past the last."""
        if turn >= len(self) and not (self._loops and len(self)):
            return None
        number, place = divmod(turn, len(self))
        if self._seed is not None and self._pass[0] != number:
            rng = np.random.default_rng([self._seed, number, *(rank for rank, _ in self._shards)])
            self._pass = number, rng.permutation(self._games)
        return int(self._pass[1][place])
