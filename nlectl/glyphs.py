"""What a glyph shows. Every function but `name` takes one glyph or an array of them."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nlectl import tables
from nlectl.loader import library

__all__ = [
    "is_body",
    "is_cmap",
    "is_detected_monster",
    "is_invisible",
    "is_monster",
    "is_normal_monster",
    "is_normal_object",
    "is_object",
    "is_pet",
    "is_ridden_monster",
    "is_statue",
    "is_swallow",
    "is_trap",
    "is_warning",
    "name",
    "to_cmap",
    "to_mon",
    "to_obj",
    "to_swallow",
    "to_tile",
    "to_trap",
    "to_warning",
]

# Each kind of glyph: its first glyph, and the first that is no longer of that kind.
_RANGES = {
    "normal_monster": ("GLYPH_MON_OFF", "GLYPH_PET_OFF"),
    "pet": ("GLYPH_PET_OFF", "GLYPH_INVIS_OFF"),
    "invisible": ("GLYPH_INVIS_OFF", "GLYPH_DETECT_OFF"),
    "detected_monster": ("GLYPH_DETECT_OFF", "GLYPH_BODY_OFF"),
    "body": ("GLYPH_BODY_OFF", "GLYPH_RIDDEN_OFF"),
    "ridden_monster": ("GLYPH_RIDDEN_OFF", "GLYPH_OBJ_OFF"),
    "normal_object": ("GLYPH_OBJ_OFF", "GLYPH_CMAP_OFF"),
    "swallow": ("GLYPH_SWALLOW_OFF", "GLYPH_WARNING_OFF"),
    "warning": ("GLYPH_WARNING_OFF", "GLYPH_STATUE_OFF"),
    "statue": ("GLYPH_STATUE_OFF", "MAX_GLYPH"),
}
_MONSTERS = ("normal_monster", "pet", "detected_monster", "ridden_monster")
_STOMACH_SIDES = 8
_BEAM_DIRECTIONS = 4
_EXPLOSIONS = ("dark", "noxious", "muddy", "wet", "magical", "fiery", "frosty")
_BEAMS = ("magic missile", "fire", "frost", "sleep", "death", "lightning", "poison gas", "acid")


@cache
def _span(kind: str) -> range:
    if kind == "cmap":  # NetHack counts the first explosion's glyphs in too
        return range(tables.GLYPH_CMAP_OFF, tables.GLYPH_CMAP_OFF + tables.MAXPCHARS)
    if kind == "trap":
        first = tables.GLYPH_CMAP_OFF + tables.FIRST_TRAP_SYMBOL
        return range(first, first + tables.TRAPNUM)
    return range(*(tables.constants()[name] for name in _RANGES[kind]))


def _is(glyph: ArrayLike, *kinds: str) -> NDArray[np.bool_]:
    glyphs = np.asarray(glyph)
    found = np.zeros(glyphs.shape, bool)
    for span in map(_span, kinds):
        found |= (glyphs >= span.start) & (glyphs < span.stop)
    return found


def _predicate(kind: str, *parts: str) -> Callable[[ArrayLike], Any]:
    def predicate(glyph: ArrayLike) -> Any:
        return _plain(_is(glyph, *(parts or [kind])))

    predicate.__name__ = predicate.__qualname__ = f"is_{kind}"  # pickle finds it by that
    return predicate


def _plain(array: NDArray[Any]) -> Any:
    return array if array.ndim else array.item()


def _index(glyph: ArrayLike, *kinds: str, first: int = 0) -> NDArray[Any]:
    """Each glyph's place among those of its kind; NO_GLYPH for any other."""
    places = [np.asarray(glyph, np.int64) - _span(kind).start + first for kind in kinds]
    return np.select([_is(glyph, kind) for kind in kinds], places, tables.NO_GLYPH)


is_monster = _predicate("monster", *_MONSTERS)
is_normal_monster = _predicate("normal_monster")
is_pet = _predicate("pet")
is_detected_monster = _predicate("detected_monster")
is_ridden_monster = _predicate("ridden_monster")
is_invisible = _predicate("invisible")
is_object = _predicate("object", "normal_object", "body", "statue")
is_normal_object = _predicate("normal_object")
is_body = _predicate("body")
is_statue = _predicate("statue")
is_cmap = _predicate("cmap")
is_trap = _predicate("trap")
is_swallow = _predicate("swallow")
is_warning = _predicate("warning")


def to_mon(glyph: ArrayLike) -> Any:
    """The index into `tables.monsters()` of a monster or a statue, else NO_GLYPH."""
    return _plain(_index(glyph, *_MONSTERS, "statue"))


def to_obj(glyph: ArrayLike) -> Any:
    """The index into `tables.objects()`, else NO_GLYPH."""
    remains = [_is(glyph, "body"), _is(glyph, "statue")]
    others = _index(glyph, "normal_object")
    return _plain(np.select(remains, [tables.CORPSE, tables.STATUE], others))


def to_cmap(glyph: ArrayLike) -> Any:
    """The index into `tables.map_symbols()`, else NO_GLYPH."""
    return _plain(_index(glyph, "cmap"))


def to_trap(glyph: ArrayLike) -> Any:
    """NetHack's trap type, from 1, else NO_GLYPH."""
    return _plain(_index(glyph, "trap", first=1))


def to_warning(glyph: ArrayLike) -> Any:
    """The index into `tables.warning_symbols()`, else NO_GLYPH."""
    return _plain(_index(glyph, "warning"))


def to_swallow(glyph: ArrayLike) -> Any:
    """Which side of a stomach, from 0 to 7. Any other glyph gives 0."""
    return _plain(np.where(_is(glyph, "swallow"), _index(glyph, "swallow") % _STOMACH_SIDES, 0))


def to_tile(glyph: ArrayLike) -> Any:
    """The number of the glyph's picture in NetHack's tile set, else NO_GLYPH."""
    loaded = library()
    tiles = loaded.ffi.buffer(loaded.c.nlectl_glyph_tiles(), 2 * tables.MAX_GLYPH)
    glyphs = np.asarray(glyph)
    found = np.frombuffer(tiles, np.int16).take(glyphs, mode="clip")
    exists = (glyphs >= 0) & (glyphs < tables.MAX_GLYPH)
    return _plain(np.where(exists, found, np.int16(tables.NO_GLYPH)))


def name(glyph: int) -> str:
    """What a glyph shows, in words. An object's glyph stands for its appearance, if it has one."""
    if not 0 <= glyph <= tables.NO_GLYPH:
        raise IndexError(f"a glyph is a number from 0 to {tables.NO_GLYPH}, not {glyph}")
    return _names()[glyph]


@cache
def _names() -> list[str]:
    monsters = [monster.name for monster in tables.monsters()]
    terrain = tables.map_symbols()[: tables.GLYPH_EXPLODE_OFF - tables.GLYPH_CMAP_OFF]
    return [
        *monsters,
        *(f"tame {monster}" for monster in monsters),
        "remembered, unseen creature",
        *(f"detected {monster}" for monster in monsters),
        *(f"{monster} corpse" for monster in monsters),
        *(f"ridden {monster}" for monster in monsters),
        *map(_object_name, tables.objects()),
        "unexplored or stone",
        *(symbol.explanation or "passing effect" for symbol in terrain[1:]),
        *(f"{kind} explosion" for kind in _EXPLOSIONS for _ in range(tables.MAXEXPCHARS)),
        *(f"{kind} beam" for kind in _BEAMS for _ in range(_BEAM_DIRECTIONS)),
        *(f"interior of {monster}" for monster in monsters for _ in range(_STOMACH_SIDES)),
        *(symbol.explanation for symbol in tables.warning_symbols()),
        *(f"statue of {monster}" for monster in monsters),
        "nothing",
    ]


def _object_name(kind: tables.ObjectType) -> str:
    forms = {
        tables.RING_CLASS: "{} ring",
        tables.AMULET_CLASS: "{} amulet",
        tables.POTION_CLASS: "{} potion",
        tables.SCROLL_CLASS: "scroll labeled {}",
        tables.SPBOOK_CLASS: "{} spellbook",
        tables.WAND_CLASS: "{} wand",
        tables.GEM_CLASS: "{} stone" if kind.material == "mineral" else "{} gem",
    }
    look = kind.appearance
    if not look:
        return kind.name or "strange object"
    if kind.object_class == tables.SCROLL_CLASS and not look.isupper():
        return f"{look} scroll"
    return look if look.startswith("Amulet") else forms.get(kind.object_class, "{}").format(look)
