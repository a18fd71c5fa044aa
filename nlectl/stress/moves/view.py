"""What a move can see of the game. It is read after nearly every key, so it must be cheap."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from nlectl import glyphs, tables
from nlectl.engine.prompt import PROMPT_KEYS
from nlectl.engine.settings import Settings
from nlectl.stress.moves import vocabulary

OBSERVATIONS = (
    *("glyphs", "blstats", "message", "inv_glyphs", "inv_letters", "inv_oclasses"),
    *PROMPT_KEYS,
)

Square = tuple[int, int]
#: The steps to the eight neighbours, in the order of the keys "hykulnjb".
STEPS = ((-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1))


def distance(one: Square, other: Square) -> int:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1]))


class Playable(Protocol):
    """A game whose `press` raises an exception once no more keys may follow."""

    misc: Sequence[int]
    blstats: Sequence[int]

    @property
    def done(self) -> bool: ...
    @property
    def settings(self) -> Settings: ...
    @property
    def observation(self) -> Mapping[str, NDArray[Any]]: ...
    def press(self, key: int) -> object: ...
    def read_menu(self) -> list[str]: ...


class View:
    def __init__(self, game: Playable) -> None:
        observation = game.observation
        self._map = observation["glyphs"]
        self._height, self._width = self._map.shape
        self._entries = observation["prompt_strs"]
        self._blstats = observation["blstats"].data
        self._glyphs = self._map.reshape(-1).data
        self._message = observation["message"].data
        self._question = observation["prompt_text"].data
        self._choices = observation["prompt_letters"].data
        self._letters = observation["inv_letters"].data
        self._classes = observation["inv_oclasses"].data
        self._item_glyphs = observation["inv_glyphs"].data
        #: The open prompt's kind, its page and its number of pages.
        self.prompt = observation["prompt"].data

    def message(self) -> bytes:
        return bytes(self._message).partition(b"\0")[0]

    def question(self) -> bytes:
        return bytes(self._question).partition(b"\0")[0]

    def choices(self) -> bytes:
        """The answers that a question lists, or the letters on a menu's page."""
        return bytes(self._choices).replace(b"\0", b"")

    def entry_with(self, text: bytes) -> int:
        """The letter of the first entry on the menu's page that holds this text, or 0."""
        page, width = self._entries.tobytes(), self._entries.shape[1]
        place = page.find(text)
        while place >= 0 and not self._choices[place // width]:
            place = page.find(text, place + 1)
        return self._choices[place // width] if place >= 0 else 0

    def status(self, name: str) -> int:
        """One of `blstats`, such as "HP"."""
        return self._blstats[_status_index(name)]

    def has_condition(self, name: str) -> bool:
        return bool(self.status("CONDITION") & tables.constants()[f"BL_MASK_{name}"])

    def inventory(self, classes: str = "") -> bytes:
        """The letters of the items in the classes with these symbols, or of all items."""
        letters = bytes(self._letters).partition(b"\0")[0]
        if not classes:
            return letters
        symbols = vocabulary.class_symbols()
        return bytes(
            x for x, c in zip(letters, self._classes, strict=False) if symbols[c] in classes
        )

    def class_of(self, letter: int) -> str:
        """The symbol of the item's class, or "" if the hero has no such item."""
        slot = self.inventory().find(letter)
        return vocabulary.class_symbols()[self._classes[slot]] if slot >= 0 else ""

    def glyph_of(self, letter: int) -> int:
        slot = self.inventory().find(letter)
        return self._item_glyphs[slot] if slot >= 0 else -1

    def items_like(self, glyph: int) -> bytes:
        slots = zip(self.inventory(), self._item_glyphs, strict=False)
        return bytes(letter for letter, its_glyph in slots if its_glyph == glyph)

    def position(self) -> Square:
        return self.status("X"), self.status("Y")

    def neighbours(self, kind: str, distance: int = 1) -> list[int]:
        """The indices in `STEPS` of the directions with this kind of thing so far away."""
        (x, y), shown = self.position(), _glyphs_of(kind)
        return [
            index
            for index, (dx, dy) in enumerate(STEPS)
            if 0 <= (column := x + dx * distance) < self._width
            and 0 <= (row := y + dy * distance) < self._height
            and 0 <= (glyph := self._glyphs[row * self._width + column]) < len(shown)
            and shown[glyph]
        ]

    def squares(self, kind: str) -> list[Square]:
        """Every square but the hero's that shows this kind of thing."""
        shown = np.frombuffer(_glyphs_of(kind), bool).take(self._map, mode="clip")
        places = np.flatnonzero(shown).tolist()
        x, y = self.position()
        own = y * self._width + x
        return [(place % self._width, place // self._width) for place in places if place != own]


@cache
def _status_index(name: str) -> int:
    return tables.constants()[f"NLE_BL_{name}"]


_GLYPH_TESTS = {
    "monster": glyphs.is_monster,
    "wild monster": glyphs.is_normal_monster,
    "unseen monster": glyphs.is_invisible,
    "stomach": glyphs.is_swallow,
    "pet": glyphs.is_pet,
    "object": glyphs.is_object,
    "trap": glyphs.is_trap,
}


@cache
def _glyphs_of(kind: str) -> bytes:
    """A flag for each glyph. `kind` lists keys of `_GLYPH_TESTS`, or names that glyphs have."""
    every = np.arange(tables.NO_GLYPH + 1)
    found = np.zeros(len(every), bool)
    for part in vocabulary.phrases(kind):
        found |= _GLYPH_TESTS[part](every) if part in _GLYPH_TESTS else _glyph_names() == part
    return found.tobytes()


@cache
def _glyph_names() -> NDArray[np.str_]:
    names = map(glyphs.name, range(tables.NO_GLYPH + 1))
    return np.array([name.removeprefix("detected ") for name in names])
