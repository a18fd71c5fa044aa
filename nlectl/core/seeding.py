"""Which seed each episode gets."""

import itertools
import operator
import secrets
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlectl.engine.checks import check_number
from nlectl.engine.history import Seeds
from nlectl.errors import SettingsError

SEED_COUNT_LIMIT = 10_000_000
#: A vector's `info` holds seeds as int64.
LARGEST_SEED = (1 << 63) - 1
_MASK = (1 << 64) - 1


class Pool:
    """The seeds that resets choose among. If there are none, any seed will do."""

    def __init__(self, seeds: Any) -> None:
        self.sorted: NDArray[np.int64] = np.zeros(0, np.int64) if seeds is None else _sorted(seeds)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Pool":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """It is stored as the argument that it was made from."""
        return list, (self.sorted.tolist(),)

    def allows(self, seed: int) -> bool:
        return not len(self.sorted) or seed in self.sorted[self.sorted.searchsorted(seed) :][:1]

    def choose(self, number: int) -> int:
        return self.sorted.item(number % len(self.sorted)) if len(self.sorted) else number


class SeedStream(NamedTuple):
    """The seeds of one slot's episodes."""

    #: Of SplitMix64. Until there is one, each seed comes from the system, so no copy shares it.
    state: int | None = None
    #: For the next episode alone.
    next_seeds: Seeds | None = None

    @classmethod
    def starting_at(cls, seed: int, pool: Pool) -> "SeedStream":
        """Its first seed is `seed` itself, unless the pool lacks that."""
        return cls(seed, Seeds.of(seed) if pool.allows(seed) else None)

    def draw(self, pool: Pool) -> tuple[Seeds, "SeedStream"]:
        """The next episode's seeds, and the stream after them."""
        if self.next_seeds:
            return self.next_seeds, SeedStream(self.state)
        if self.state is None:
            state, number = None, secrets.randbits(64)
        else:
            state = (self.state + 0x9E3779B97F4A7C15) & _MASK
            number = _mixed(state)
        return Seeds.of(pool.choose(number >> 11)), SeedStream(state)  # JSON holds 53 bits exactly

    def fraction(self, drawn: Seeds, pool: Pool) -> float:
        """From 0 to below 1, for choosing the start of the episode that has just been drawn.

        The seed decides it, unless there is a pool: a few seeds must still meet every start.
        """
        if not len(pool.sorted):
            number = drawn.core
        else:
            number = secrets.randbits(64) if self.state is None else self.state
        return (_mixed(number ^ 0x5851F42D4C957F2D) >> 11) / (1 << 53)


def _mixed(number: int) -> int:
    number = (number ^ number >> 30) * 0xBF58476D1CE4E5B9 & _MASK
    number = (number ^ number >> 27) * 0x94D049BB133111EB & _MASK
    return number ^ number >> 31


def check_seed(seed: Any) -> int:
    return check_number("a seed", seed, 0, LARGEST_SEED)


def _sorted(seeds: Any) -> NDArray[np.int64]:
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
