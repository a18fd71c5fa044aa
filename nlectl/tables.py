"""NetHack's tables, read from the library. Its constants are attributes: `tables.NLE_BL_HP`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cache
from types import MappingProxyType
from typing import Any, TypeVar

from nlectl.errors import SettingsError
from nlectl.gamedata.characters import characters
from nlectl.loader import library

__all__ = [
    "Attack",
    "Command",
    "Monster",
    "ObjectType",
    "Symbol",
    "characters",
    "commands",
    "constants",
    "map_symbols",
    "monster_classes",
    "monsters",
    "object_classes",
    "objects",
    "warning_symbols",
]

Row = TypeVar("Row")


@dataclass(frozen=True)
class Attack:
    method: str  # NetHack's AT_ name, such as "bite" or "weap"
    effect: str  # its AD_ name, such as "phys" or "fire"
    dice: int
    sides: int


@dataclass(frozen=True)
class Monster:
    name: str
    monster_class: int  # an index into monster_classes()
    level: int
    speed: int
    armor_class: int
    magic_resistance: int
    alignment: int
    attacks: tuple[Attack, ...]
    weight: int
    nutrition: int
    size: int
    sound: int
    difficulty: int
    color: int
    # Bit sets, as NetHack's monflag.h defines them.
    generation: int
    resistances: int
    conveys: int
    flags1: int
    flags2: int
    flags3: int


@dataclass(frozen=True)
class ObjectType:
    name: str | None  # None for a spare appearance
    appearance: str | None  # before a game shuffles appearances
    object_class: int  # an index into object_classes()
    material: str | None
    damage_small: int  # the sides of its die against small monsters
    damage_large: int
    hit_bonus: int
    armor_bonus: int
    two_handed: bool
    magic: bool
    nutrition: int
    weight: int
    cost: int
    probability: int
    delay: int
    color: int
    conveys: int


@dataclass(frozen=True)
class Symbol:
    symbol: str
    name: str
    explanation: str
    color: int


@dataclass(frozen=True)
class Command:
    name: str  # what follows "#"
    key: int  # 0 if it has none
    description: str
    wizard_only: bool


@cache
def constants(group: str | None = None) -> Mapping[str, int]:
    """All of the constants, or one group: "glyph", "size", "index", "blstats", "condition",
    "special", "object_class", "ending", "window", "material", "attack_method" or "attack_effect".
    """
    text = library().string
    rows = [(text(row.group), text(row.name), row.value) for row in _rows("nlectl_constant")]
    chosen = {name: value for its_group, name, value in rows if group in (None, its_group)}
    if not chosen:
        groups = ", ".join(dict.fromkeys(row[0] for row in rows))
        raise SettingsError(f"unknown group of constants {group!r:.60}", f"Choose from: {groups}.")
    return MappingProxyType(chosen)


def __getattr__(name: str) -> int:
    if name.isupper() and name in constants():
        return constants()[name]
    raise AttributeError(f"module 'nlectl.tables' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *constants()]


@cache
def monsters() -> tuple[Monster, ...]:
    methods, effects = _names("attack_method", "AT_"), _names("attack_effect", "AD_")

    def attacks(row: Any) -> tuple[Attack, ...]:
        used = (a for a in row.attacks if a.method or a.effect or a.dice or a.sides)
        return tuple(Attack(methods[a.method], effects[a.effect], a.dice, a.sides) for a in used)

    return tuple(_copy(Monster, row, attacks=attacks(row)) for row in _rows("nlectl_monster"))


@cache
def objects() -> tuple[ObjectType, ...]:
    materials = _names("material", "")
    rows = _rows("nlectl_object")
    return tuple(_copy(ObjectType, row, material=materials.get(row.material)) for row in rows)


@cache
def commands() -> tuple[Command, ...]:
    return tuple(_copy(Command, row) for row in _rows("nlectl_command"))


def map_symbols() -> tuple[Symbol, ...]:
    return _symbols(library().c.NLECTL_MAP_SYMBOLS)


def monster_classes() -> tuple[Symbol, ...]:
    return _symbols(library().c.NLECTL_MONSTER_CLASSES)


def object_classes() -> tuple[Symbol, ...]:
    return _symbols(library().c.NLECTL_OBJECT_CLASSES)


def warning_symbols() -> tuple[Symbol, ...]:
    return _symbols(library().c.NLECTL_WARNINGS)


@cache
def _symbols(table: int) -> tuple[Symbol, ...]:
    rows = _rows("nlectl_symbol", table)
    return tuple(_copy(Symbol, row, symbol=row.symbol.decode("latin-1")) for row in rows)


def _names(group: str, prefix: str) -> dict[int, str]:
    return {value: name.removeprefix(prefix).lower() for name, value in constants(group).items()}


def _rows(function: str, *table: int) -> Iterator[Any]:
    row, index = library().ffi.new(f"{function}_row *"), 0
    while getattr(library().c, function)(*table, index, row):
        yield row
        index += 1


def _copy(kind: type[Row], row: Any, **given: Any) -> Row:
    def value(name: str) -> Any:
        raw = getattr(row, name)
        return raw if isinstance(raw, int) else library().string(raw) if raw else None

    names = (field.name for field in fields(kind))  # type: ignore[arg-type]
    return kind(**{name: given[name] if name in given else value(name) for name in names})
