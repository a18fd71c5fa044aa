"""What was done to a game: its seeds and keys."""

import itertools
import operator
import secrets
from dataclasses import dataclass, field
from typing import Any, SupportsIndex

from nlectl.errors import SettingsError
from nlectl.loader import library
from nlectl.pickling import pickled_from

SEED_LIMIT = 1 << 64


def _checked_seed(value: Any) -> int:
    is_integer = isinstance(value, SupportsIndex) and not isinstance(value, bool)
    if not is_integer or not 0 <= operator.index(value) < SEED_LIMIT:
        raise SettingsError(f"a seed is a whole number from 0 to 2**64 - 1, not {value!r}")
    return operator.index(value)


@pickled_from("nlectl")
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

    @property
    def native_fields(self) -> tuple[int, int, int, bool]:
        """Those of an `nlectl_seeds`."""
        return self.core, self.disp, self.lgen or 0, self.lgen is not None

    def to_native(self) -> Any:
        return library().ffi.new("nlectl_seeds *", self.native_fields)


@dataclass(frozen=True)
class History:
    seeds: Seeds
    keys: bytes = b""
    #: Each reseed, after the number of keys that came before it.
    reseeds: tuple[tuple[int, Seeds], ...] = ()
    #: For each key, 1 if it was an agent's action in a task. Keys beyond its end were not.
    action_mask: bytes = field(default=b"", compare=False)

    @property
    def actions(self) -> bytes:
        return bytes(itertools.compress(self.keys, self.action_mask))


class HistoryBuilder:
    """Joins chains of `nlectl_history`, each of which goes on from the one before."""

    def __init__(self) -> None:
        self.keys, self._action_mask = bytearray(), bytearray()
        #: The reset's seeds and then each reseed's, after the number of keys that came before.
        self.seedings: list[tuple[int, Seeds]] = []

    def truncate(self, key_count: int, seeding_count: int) -> None:
        del self.keys[key_count:], self._action_mask[key_count:], self.seedings[seeding_count:]

    def add(self, newest: Any) -> None:
        ffi, parts = library().ffi, []
        while newest:
            parts.append(newest)
            newest = newest.earlier
        for part in reversed(parts):
            if part.has_seeds:
                seeds = part.seeds
                lgen = seeds.lgen if seeds.use_lgen else None
                self.seedings.append((len(self.keys), Seeds(seeds.core, seeds.disp, lgen)))
            # Every target is little-endian, so a key's byte comes before that of NLECTL_ACTION.
            pairs = ffi.buffer(part.keys, 2 * part.key_count)[:]
            self.keys += pairs[::2]
            self._action_mask += pairs[1::2]

    def build(self) -> History:
        (_, seeds), *reseeds = self.seedings
        return History(seeds, bytes(self.keys), tuple(reseeds), bytes(self._action_mask))


def read_history(newest: Any) -> History:
    builder = HistoryBuilder()
    builder.add(newest)
    return builder.build()
