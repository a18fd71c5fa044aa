"""Which seed each episode gets."""

import itertools
import operator
import secrets
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlectl.engine.history import Seeds
from nlectl.engine.settings import check_number
from nlectl.errors import SettingsError

SEED_COUNT_LIMIT = 10_000_000
#: A vector's `info` holds seeds as int64.
LARGEST_SEED = (1 << 63) - 1
_MASK = (1 << 64) - 1

#: The sorted seeds that resets choose among. If it is empty, any seed will do.
Pool = NDArray[np.int64]


class SeedStream(NamedTuple):
    """The seeds of one slot's episodes."""

    #: Of SplitMix64. Until there is one, each seed comes from the system, so no copy shares it.
    state: int | None = None
    #: For the next episode alone.
    next_seeds: Seeds | None = None

    @classmethod
    def starting_at(cls, seed: int, pool: Pool) -> "SeedStream":
        """Its first seed is `seed` itself, unless the pool lacks that."""
        is_allowed = not len(pool) or seed in pool[pool.searchsorted(seed) :][:1]
        return cls(seed, Seeds.of(seed) if is_allowed else None)

    def draw(self, pool: Pool) -> tuple[Seeds, "SeedStream"]:
        """The next episode's seeds, and the stream after them."""
        if self.next_seeds:
            return self.next_seeds, SeedStream(self.state)
        if self.state is None:
            state, number = None, secrets.randbits(64)
        else:
            state = (self.state + 0x9E3779B97F4A7C15) & _MASK
            number = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & _MASK
            number = (number ^ number >> 27) * 0x94D049BB133111EB & _MASK
            number ^= number >> 31
        seed = number >> 11  # 53 bits, which JSON holds exactly
        return Seeds.of(pool.item(seed % len(pool)) if len(pool) else seed), SeedStream(state)


def check_seed(seed: Any) -> int:
    return check_number("a seed", seed, 0, LARGEST_SEED)


def check_pool(seeds: Any) -> Pool:
    if seeds is None:
        return np.zeros(0, np.int64)
    problem = f"seeds takes 1 to {SEED_COUNT_LIMIT:,} whole numbers from 0 to 2**63 - 1"
    try:
        if operator.length_hint(seeds) > SEED_COUNT_LIMIT:
            raise SettingsError(problem)
        numbers = map(operator.index, itertools.islice(seeds, SEED_COUNT_LIMIT + 1))
        pool = np.sort(np.fromiter(numbers, np.int64))
    except (TypeError, OverflowError) as error:
        raise SettingsError(problem) from error
    if not 0 < len(pool) <= SEED_COUNT_LIMIT or pool[0] < 0:
        raise SettingsError(problem)
    return pool
