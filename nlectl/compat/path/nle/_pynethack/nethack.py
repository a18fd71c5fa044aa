"""nlectl's tables and glyph functions, under nle's names."""

import operator
from collections.abc import Callable, Sequence
from enum import Enum, IntEnum
from functools import cache
from typing import Any, ClassVar, TypeVar

import numpy as np

from nlectl import glyphs, tables
from nlectl.compat.interface import blstats_size
from nlectl.engine.observations import layouts
from nlectl.screen.tiles import TILE_SIZE

_Row = TypeVar("_Row")


def _constants() -> dict[str, int]:
    groups = "glyph size blstats condition special object_class window".split()
    known = {name: value for group in groups for name, value in tables.constants(group).items()}
    shapes = {key: shape for key, (shape, _) in layouts().items()}
    shapes["blstats"] = (blstats_size(),)
    vectors = "message blstats program_state internal misc".split()
    return {
        **known,
        **{f"NLE_{key.upper()}_SIZE": shapes[key][0] for key in vectors},
        "NLE_INVENTORY_SIZE": shapes["inv_strs"][0],
        "NLE_INVENTORY_STR_LENGTH": shapes["inv_strs"][1],
        "NLE_SCREEN_DESCRIPTION_LENGTH": shapes["screen_descriptions"][2],
        "NLE_TERM_LI": shapes["tty_chars"][0],
        "NLE_TERM_CO": shapes["tty_chars"][1],
        "BL_MASK_BITS": len(tables.constants("condition")),
        "TILE_X": TILE_SIZE,
        "TILE_Y": TILE_SIZE,
        "TILE_Z": 3,
        "MAXWIN": 20,
        "NLE_ALLOW_SEEDING": True,  # nle 0.9 has it
    }


def _glyph_function(name: str) -> Callable[[Any], Any]:
    """Bots ask about one glyph at a time, so those answers are looked up."""
    function = getattr(glyphs, name)
    answers: dict[int, Any] = {}

    def call(glyph: Any) -> Any:
        if isinstance(glyph, int | np.integer):
            if not answers:
                answers.update(enumerate(function(np.arange(tables.NO_GLYPH + 1)).tolist()))
            if (answer := answers.get(int(glyph))) is not None:
                return answer
        result = function(np.asarray(glyph, np.int32))
        return result.astype(np.int32) if name[:2] == "to" and np.ndim(result) else result

    call.__name__ = call.__qualname__ = f"glyph_{name}"
    return call


game_end_types: Any = IntEnum("game_end_types", dict(tables.constants("ending")), module=__name__)  # type: ignore[misc]
game_end_types.__str__ = Enum.__str__  # type: ignore[method-assign]
glyph2tile = memoryview(glyphs.to_tile(np.arange(tables.MAX_GLYPH))).toreadonly()

_GENERATED = {
    **_constants(),
    **game_end_types.__members__,
    **{
        f"glyph_{name}": _glyph_function(name)
        for name in dir(glyphs)
        if name.startswith(("is_", "to_")) and name != "to_tile"
    },
}
globals().update(_GENERATED)

__all__ = [
    "OBJ_DESCR", "OBJ_NAME", "class_sym", "game_end_types", "glyph2tile", "objclass", "objdescr",
    "permonst", "symdef",
]  # fmt: skip
__all__ += list(_GENERATED)


def _row(rows: Sequence[_Row], index: int, count: str) -> _Row:
    if not 0 <= operator.index(index) < len(rows):
        raise IndexError(f"an index should be between 0 and {count} ({len(rows)}) but got {index}")
    return rows[index]


class _Struct:
    #: Each of nle's attributes, and the field of our row that it shows.
    _fields: ClassVar[str] = ""

    def __init__(self, row: object, **others: object) -> None:
        pairs = (entry.split("=") for entry in self._fields.split())
        vars(self).update({theirs: getattr(row, ours) for theirs, ours in pairs}, **others)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__}.{name} cannot be set")

    def _show(self, **values: object) -> str:
        shown = " ".join(f"{name}={value!r}" for name, value in values.items())
        return f"<nethack.{type(self).__name__} {shown}>"


class _Indexed(type):
    """Calling the class gives the one instance for that index."""

    def __call__(cls, index: int) -> Any:
        return _instance(cls, operator.index(index))


@cache
def _instance(kind: _Indexed, index: int) -> Any:
    return type.__call__(kind, index)


class permonst(_Struct, metaclass=_Indexed):
    _fields = """
        mname=name mlevel=level mmove=speed ac=armor_class mr=magic_resistance geno=generation
        cwt=weight cnutrit=nutrition msound=sound msize=size mresists=resistances mconveys=conveys
        mflags1=flags1 mflags2=flags2 mflags3=flags3 difficulty=difficulty mcolor=color
    """

    def __init__(self, index: int) -> None:
        monster = _row(tables.monsters(), index, "NUMMONS")
        super().__init__(monster, mlet=chr(monster.monster_class))


class objclass(_Struct, metaclass=_Indexed):
    _fields = """
        oc_oprop=conveys oc_delay=delay oc_color=color oc_prob=probability oc_weight=weight
        oc_cost=cost
    """
    oc_name_idx: int

    def __init__(self, index: int) -> None:
        kind = _row(tables.objects(), index, "NUM_OBJECTS")
        letter = chr(kind.object_class)
        super().__init__(kind, oc_class=letter, oc_name_idx=index, oc_descr_idx=index)


class objdescr(_Struct, metaclass=_Indexed):
    _fields = "oc_name=name oc_descr=appearance"

    def __init__(self, index: int) -> None:
        super().__init__(_row(tables.objects(), index, "NUM_OBJECTS"))

    @staticmethod
    def from_idx(index: int) -> "objdescr":
        return objdescr(index)

    def __repr__(self) -> str:
        return self._show(**vars(self))


class class_sym(_Struct):
    _fields = "sym=symbol name=name explain=explanation"

    @staticmethod
    @cache
    def from_mlet(letter: str) -> "class_sym":
        return class_sym(_row(tables.monster_classes(), ord(letter), "MAXMCLASSES"))

    @staticmethod
    @cache
    def from_oc_class(letter: str) -> "class_sym":
        return class_sym(_row(tables.object_classes(), ord(letter), "MAXOCLASSES"))

    def __repr__(self) -> str:
        return "<nethack.class_sym sym='{sym}' explain='{explain}'>".format_map(vars(self))


class symdef(_Struct):
    _fields = "explanation=explanation color=color"
    sym: int
    explanation: str

    @staticmethod
    @cache
    def from_idx(index: int) -> "symdef":
        symbol = _row(tables.map_symbols(), index, "MAXPCHARS")
        return symdef(symbol, sym=ord(symbol.symbol))

    def __repr__(self) -> str:
        return self._show(sym=chr(self.sym), explanation=self.explanation)


def OBJ_NAME(kind: objclass) -> str | None:
    return tables.objects()[kind.oc_name_idx].name


def OBJ_DESCR(kind: objclass) -> str | None:
    return tables.objects()[kind.oc_name_idx].appearance
