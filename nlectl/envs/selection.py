"""Which of a vector's environments a call means, and the seed that each one gets."""

from collections.abc import Iterable, Set
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from nlectl.core.seeding import check_seed
from nlectl.engine.checks import check_number
from nlectl.errors import SettingsError

Mask = NDArray[np.bool_]
#: Chosen environments: their indices, a mask, or None for all.
Chosen = int | Iterable[int] | Mask | None


def has_any(array: NDArray[Any]) -> bool:
    """Much quicker than `any`."""
    return bool(array.nonzero()[0].size)


def check_mask(mask: Any, count: int) -> Mask:
    if mask is None:
        return np.ones(count, bool)
    if not _is_mask(array := np.asarray(mask), count):
        raise SettingsError(f"a mask is {count} booleans, one for each environment")
    return array.astype(bool)


def indices_of(envs: Chosen, count: int) -> list[int]:
    if envs is None:
        return list(range(count))
    is_scalar = not isinstance(envs, Iterable) or getattr(envs, "ndim", 1) == 0
    chosen = np.array([envs] if is_scalar else list(cast(Iterable[Any], envs)))
    if chosen.dtype == bool:
        indices: list[int] = np.flatnonzero(check_mask(chosen, count)).tolist()
        return indices
    if not is_scalar and not isinstance(envs, range | Set) and _is_mask(chosen, count):
        raise SettingsError(
            f"envs={chosen.tolist()!r:.60} could be indices or a mask",
            "Give a mask as booleans, or these indices as a set.",
        )
    return [check_number("an environment", index, 0, count - 1) for index in chosen.tolist()]


def spread_seeds(seed: Any, count: int) -> list[Any]:
    if seed is None:
        return [None] * count
    if not isinstance(seed, Iterable):
        first = check_seed(seed)
        return list(range(first, first + count))
    seeds = list(seed)
    if len(seeds) != count:
        raise SettingsError(f"there are {len(seeds)} seeds for {count} environments")
    return seeds


def _is_mask(array: NDArray[Any], count: int) -> bool:
    is_binary = array.dtype.kind in "biuf" and ((array == 0) | (array == 1)).all()
    return array.shape == (count,) and bool(is_binary)
