"""What lies on the hero's square, in words."""

import re
from functools import cache, lru_cache
from typing import Any

from nlectl import glyphs, tables

_ALIGNMENTS = {1: "lawful", 0: "neutral", -1: "chaotic", -128: "unaligned"}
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


@lru_cache(maxsize=4096)
def is_among(wanted: str, names: tuple[str, ...]) -> bool:
    """Whether some name holds `wanted` from the start of a word. Case and articles are ignored."""
    pattern = re.compile(rf"\b{re.escape(plain(wanted))}")
    return any(pattern.search(plain(name)) for name in names)


def plain(name: str) -> str:
    return " ".join(word for word in name.lower().split() if word not in ("a", "an", "the"))


def can_be_underfoot(wanted: str) -> bool:
    return is_among(wanted, ("\0".join(_every_name()),))


@cache
def _every_name() -> tuple[str, ...]:
    things = (
        *range(tables.GLYPH_BODY_OFF, tables.GLYPH_RIDDEN_OFF),
        *range(tables.GLYPH_OBJ_OFF, tables.GLYPH_EXPLODE_OFF),
        *range(tables.GLYPH_STATUE_OFF, tables.NO_GLYPH),
    )
    return (*map(_glyph_name, things), *(f"{name} altar" for name in _ALIGNMENTS.values()))
