"""What was done to a game: its seeds and keys."""

import operator
import secrets
from dataclasses import dataclass
from typing import Any, SupportsIndex

from nlectl.errors import SettingsError
from nlectl.loader import library

SEED_LIMIT = 1 << 64


def _checked_seed(value: Any) -> int:
    is_integer = isinstance(value, SupportsIndex) and not isinstance(value, bool)
    if not is_integer or not 0 <= operator.index(value) < SEED_LIMIT:
        raise SettingsError(f"a seed is a whole number from 0 to 2**64 - 1, not {value!r}")
    return operator.index(value)


@dataclass(frozen=True)
class Seeds:
    """`core` seeds the game's random numbers and its date; `disp` seeds what hallucination shows.

    With `lgen`, the character and the levels come from that seed instead of from `core`.
    """

    core: int
    disp: int
    lgen: int | None = None

    def __post_init__(self) -> None:
        for name in ("core", "disp") if self.lgen is None else ("core", "disp", "lgen"):
            value = getattr(self, name)
            if type(value) is not int or not 0 <= value < SEED_LIMIT:
                object.__setattr__(self, name, _checked_seed(value))

    @classmethod
    def of(cls, seed: "SupportsIndex | Seeds | None") -> "Seeds":
        """A number sets `core` and `disp`. None draws a new one, which JSON holds exactly."""
        if isinstance(seed, Seeds):
            return seed
        number: Any = secrets.randbits(53) if seed is None else seed
        return cls(number, number)

    def to_native(self) -> Any:
        fields = (self.core, self.disp, self.lgen or 0, self.lgen is not None)
        return library().ffi.new("nlectl_seeds *", fields)


Seeds.__module__ = "nlectl"  # pickles then name it by its public name


@dataclass(frozen=True)
class History:
    seeds: Seeds
    keys: bytes = b""
    #: Each reseed, after the number of keys that came before it.
    reseeds: tuple[tuple[int, Seeds], ...] = ()


def read_history(newest: Any) -> History:
    """Flatten a chain of `nlectl_history`."""
    ffi, parts = library().ffi, []
    while newest:
        parts.append(newest)
        newest = newest.earlier
    keys, seedings = bytearray(), []
    for part in reversed(parts):
        if part.has_seeds:
            seeds = part.seeds
            lgen = seeds.lgen if seeds.use_lgen else None
            seedings.append((len(keys), Seeds(seeds.core, seeds.disp, lgen)))
        keys += ffi.buffer(part.keys, part.key_count)[:]
    return History(seedings[0][1], bytes(keys), tuple(seedings[1:]))
