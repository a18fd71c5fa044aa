"""Sorts the thousands of glyphs into a few kinds, so that little has to be learned about each."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from nlectl import glyphs, tables


class Kind(IntEnum):
    """The order matters, as ranges of these are tested, and a checkpoint's weights follow it."""

    UNSEEN = 0
    WALL = 1
    LIQUID = 2
    FLOOR = 3
    CORRIDOR = 4
    DOORWAY = 5
    OPEN_DOOR = 6
    TRAP = 7
    BOULDER = 8
    CLOSED_DOOR = 9
    WAY_UP = 10
    WAY_DOWN = 11
    GOLD = 12
    FOOD = 13
    ITEM = 14
    PET = 15
    MONSTER = 16


#: By a map symbol's explanation. Any other that is no trap counts as floor.
_TERRAIN = {
    Kind.WALL: ("wall", "iron bars", "tree", "raised drawbridge"),
    Kind.LIQUID: ("water", "molten lava"),
    Kind.CORRIDOR: ("corridor", "lit corridor"),
    Kind.DOORWAY: ("doorway",),
    Kind.OPEN_DOOR: ("open door",),
    Kind.CLOSED_DOOR: ("closed door",),
    Kind.WAY_UP: ("staircase up", "ladder up"),
    Kind.WAY_DOWN: ("staircase down", "ladder down"),
}
_GLYPHS = np.arange(tables.MAX_GLYPH + 1)
BLANK = tables.GLYPH_CMAP_OFF


def _kinds() -> NDArray[np.uint8]:
    kinds = np.full(len(_GLYPHS), Kind.FLOOR, np.uint8)
    for kind, names in _TERRAIN.items():
        symbols = [i for i, s in enumerate(tables.map_symbols()) if s.explanation in names]
        kinds[BLANK + np.array(symbols)] = kind
    kinds[glyphs.is_trap(_GLYPHS)] = Kind.TRAP
    by_class = {tables.COIN_CLASS: Kind.GOLD, tables.FOOD_CLASS: Kind.FOOD}
    by_object = [
        Kind.BOULDER if kind.name == "boulder" else by_class.get(kind.object_class, Kind.ITEM)
        for kind in tables.objects()
    ]
    is_object = glyphs.is_object(_GLYPHS)
    kinds[is_object] = np.take(by_object, glyphs.to_obj(_GLYPHS[is_object]))
    for is_creature in glyphs.is_monster, glyphs.is_invisible, glyphs.is_warning, glyphs.is_swallow:
        kinds[is_creature(_GLYPHS)] = Kind.MONSTER
    kinds[glyphs.is_pet(_GLYPHS)] = Kind.PET
    kinds[[BLANK, tables.NO_GLYPH]] = Kind.UNSEEN
    return kinds


def _traits() -> NDArray[np.float32]:
    by_monster = [
        (
            np.log1p(monster.difficulty) / 2,
            monster.speed / 12,
            not any(attack.method != "none" for attack in monster.attacks),
        )
        for monster in tables.monsters()
    ]
    traits = np.zeros((len(_GLYPHS), 3), np.float32)
    is_wild = glyphs.is_monster(_GLYPHS) & ~glyphs.is_pet(_GLYPHS)
    traits[is_wild] = np.take(by_monster, glyphs.to_mon(_GLYPHS[is_wild]), 0)
    return traits


#: Each glyph's kind.
KINDS = _kinds()
#: For a monster's glyph: its difficulty, its speed, and whether it never attacks first.
TRAITS = _traits()
