"""What lies on the hero's square, in words."""

import re
import string
from functools import cache, lru_cache
from typing import Any

from nlectl import glyphs, tables

#: In the order of their bits in a location watch.
_ALIGNMENTS = {-1: "chaotic", 0: "neutral", 1: "lawful", -128: "unaligned"}
_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
#: Of the classes whose objects the tables name without it, by the class's symbol.
CLASS_NOUNS = {"!": "potion", "?": "scroll", "+": "spellbook", "/": "wand", "=": "ring"}


def names_at(place: Any) -> tuple[str, ...]:
    """From an `nlectl_place`: the terrain, any trap, and each kind of object."""
    _, _, _, _, terrain, trap, alignment, count, objects = place.item()
    return _names(terrain, trap, alignment, *objects[:count].tolist())


@lru_cache(maxsize=4096)
def _names(terrain: int, trap: int, alignment: int, *objects: int) -> tuple[str, ...]:
    ground = glyphs.name(terrain)
    return (
        f"{_ALIGNMENTS.get(alignment, 'unaligned')} altar" if ground == "altar" else ground,
        *([] if trap == tables.NO_GLYPH else [glyphs.name(trap)]),
        *map(_glyph_name, objects),
    )


def _glyph_name(glyph: int) -> str:
    if not tables.GLYPH_OBJ_OFF <= glyph < tables.GLYPH_CMAP_OFF:
        return glyphs.name(glyph)  # a corpse or a statue
    return object_name(glyph - tables.GLYPH_OBJ_OFF)


def object_name(row: int) -> str:
    """The identified name of a row of `tables.objects()`."""
    kind = tables.objects()[row]
    noun = CLASS_NOUNS.get(tables.object_classes()[kind.object_class].symbol)
    return (f"{noun} of " if noun else "") + (kind.name or "nothing")


@lru_cache(maxsize=1024)
def glyphs_called(wanted: str) -> bytes:
    """A location watch's data: the things whose names hold `wanted` from the start of a word."""
    pattern, table = re.compile(rf"\b{re.escape(plain(wanted))}"), bytearray(tables.NO_GLYPH)
    for name, glyph, alignments in _everything():
        if pattern.search(name):
            table[glyph] |= alignments
    return bytes(table)


def plain(name: str) -> str:
    """Without articles, and with ASCII's letters in lower case, as the library reads a name."""
    words = name.translate(_LOWER_CASE).split()
    return " ".join(word for word in words if word not in ("a", "an", "the"))


@cache
def _everything() -> list[tuple[str, int, int]]:
    """Each name that `names_at` can give, its glyph, and a bit for each alignment that has it."""
    things = []
    for glyph in (
        *range(tables.GLYPH_BODY_OFF, tables.GLYPH_RIDDEN_OFF),
        *range(tables.GLYPH_OBJ_OFF, tables.GLYPH_EXPLODE_OFF),
        *range(tables.GLYPH_STATUE_OFF, tables.NO_GLYPH),
    ):
        if (name := plain(_glyph_name(glyph))) == "altar":
            kinds = enumerate(_ALIGNMENTS.values())
            things += [(f"{alignment} altar", glyph, 1 << bit) for bit, alignment in kinds]
        else:
            things.append((name, glyph, (1 << len(_ALIGNMENTS)) - 1))
    return things
