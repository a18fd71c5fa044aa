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
#: In a part, each key is followed by a byte that is 1 if it was an agent's action.
KEY_SIZE = 2

#: Those of an `nlectl_seeds`.
SeedFields = tuple[int, int, int, bool]
#: A piece of a history: the seeds of a reset or a reseed if there was one, and then keys.
Part = tuple[SeedFields | None, bytes]


def _checked_seed(value: Any) -> int:
    is_integer = hasattr(type(value), "__index__") and not isinstance(value, bool)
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

    @classmethod
    def from_native_fields(cls, fields: SeedFields) -> "Seeds":
        core, disp, lgen, use_lgen = fields
        return cls(core, disp, lgen if use_lgen else None)

    @property
    def native_fields(self) -> SeedFields:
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

    def marked_keys(self) -> bytearray:
        """As the library holds them."""
        marked = bytearray(KEY_SIZE * len(self.keys))
        marked[::2], marked[1::2] = self.keys, self.action_mask.ljust(len(self.keys), b"\0")
        return marked

    def parts(self) -> list[Part]:
        marked = self.marked_keys()
        seedings = ((0, self.seeds), *self.reseeds)
        ends = [*(at for at, _ in self.reseeds), len(self.keys)]
        return [
            (seeds.native_fields, bytes(marked[KEY_SIZE * start : KEY_SIZE * end]))
            for (start, seeds), end in zip(seedings, ends, strict=True)
        ]


def read_part(part: Any) -> Part:
    """Of an `nlectl_history`. Every target is little-endian, so its keys need no change."""
    keys = library().ffi.buffer(part.keys, KEY_SIZE * part.key_count)[:]
    if not part.has_seeds:
        return None, keys
    seeds = part.seeds
    return (seeds.core, seeds.disp, seeds.lgen, seeds.use_lgen), keys


def native_part(earlier: Any, part: Part) -> Any:
    """An `nlectl_history` that goes on from another, or from None."""
    ffi, (seeds, keys) = library().ffi, part
    model, held = ffi.new("nlectl_history *"), ffi.from_buffer("uint16_t[]", keys)
    model.earlier, model.keys, model.key_count = earlier or ffi.NULL, held, len(held)
    if seeds:
        model.has_seeds, model.seeds = True, seeds
    if not (copy := library().c.nlectl_copy_part(model)):
        raise MemoryError("no memory is left for the keys")
    return ffi.gc(copy, library().c.nlectl_release_history)


class HistoryBuilder:
    """Joins chains of `nlectl_history`, each of which goes on from the one before."""

    def __init__(self) -> None:
        self.keys, self._action_mask = bytearray(), bytearray()
        #: The reset's seeds and then each reseed's, after the number of keys that came before.
        self.seedings: list[tuple[int, Seeds]] = []

    def truncate(self, key_count: int, seeding_count: int) -> None:
        del self.keys[key_count:], self._action_mask[key_count:], self.seedings[seeding_count:]

    def add(self, newest: Any) -> None:
        parts = []
        while newest:
            parts.append(read_part(newest))
            newest = newest.earlier
        for seeds, pairs in reversed(parts):
            if seeds:
                self.seedings.append((len(self.keys), Seeds.from_native_fields(seeds)))
            self.keys += pairs[::2]
            self._action_mask += pairs[1::2]

    def build(self) -> History:
        (_, seeds), *reseeds = self.seedings
        return History(seeds, bytes(self.keys), tuple(reseeds), bytes(self._action_mask))


def read_history(newest: Any) -> History:
    builder = HistoryBuilder()
    builder.add(newest)
    return builder.build()
