"""Turns Python values into des code, so that none of them can become more than one value."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from nlectl.engine.checks import check_number
from nlectl.errors import LevelError
from nlectl.levels.validation import MAP_HEIGHT_LIMIT, MAP_SYMBOLS, MAP_WIDTH_LIMIT, SYMBOL_CHOICES

FLAGS = (
    "noteleport hardfloor nommap arboreal shortsighted mazelevel premapped shroud graveyard "
    "icedpools solidify corrmaze inaccessibles"
).split()
TRAPS = (
    "anti magic,arrow,bear,board,dart,falling rock,fire,hole,land mine,level teleport,magic,"
    "magic portal,pit,polymorph,rolling boulder,rust,sleep gas,spiked pit,statue,teleport,"
    "trap door,web,random"
).split(",")
CURSE_STATES = "blessed uncursed cursed random".split()
DOORS = "nodoor broken open closed locked secret random".split()
ALIGNMENTS = "noalign law neutral chaos coaligned noncoaligned random".split()
ALTARS = "altar shrine sanctum random".split()
DIRECTIONS = "north east south west".split()
SHAPES = "rect fillrect line".split()

_TRAITS = (
    "hostile peaceful asleep awake female invisible cancelled revived avenge stunned confused"
).split() + ALIGNMENTS[:-1]
_TRAIT_WITH_VALUE = re.compile(
    r'(fleeing|blinded|paralyzed) *: *\d+|seen_traps *: *all|(m_(feature|monster|object) *)?"[^"]*"'
)
#: A statement needs a colon or an equals sign, and a further argument a comma outside brackets.
_PLACE = re.compile(r"random|\$[A-Za-z_]+(\[[$\w +-]+\])?|(rndcoord *)?\([^\"=:]*\)", re.ASCII)


def one_of(what: str, value: Any, choices: Sequence[str]) -> str:
    word = value.strip().lower() if isinstance(value, str) else ""
    if word not in choices:
        raise LevelError(f"unknown {what} {value!r:.60}", f"Choose from: {', '.join(choices)}.")
    return word


def several(values: Any) -> Iterable[Any]:
    return values if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def number(what: str, value: Any, least: int, most: int) -> int:
    return check_number(what, value, least, most, LevelError)


def text(value: Any) -> str:
    """A des string has no escapes."""
    if not isinstance(value, str) or '"' in value or not value.isprintable():
        raise LevelError(f"a name is one line of text with no double quote, not {value!r:.60}")
    return f'"{value}"'


def character(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[ -~]", value):
        raise LevelError(f"a symbol is one ASCII character, not {value!r:.60}")
    return r"'\\'" if value == "\\" else f"'{value}'"


def named(name: Any, symbol: Any) -> str:
    return text(name) if symbol is None else f"({character(symbol)},{text(name)})"


def terrain(value: Any) -> str:
    if not isinstance(value, str) or value not in set(MAP_SYMBOLS):
        raise LevelError(f"{value!r:.60} is not a map symbol", SYMBOL_CHOICES)
    return character(value)


def map_rows(drawn: Any) -> list[str]:
    if not isinstance(drawn, str):
        raise LevelError(f"a map is text, with a line for each row, not {drawn!r:.60}")
    rows = re.findall(r"[^\r\n]+", drawn.removeprefix("\ufeff"))
    number("the map's height", len(rows), 1, MAP_HEIGHT_LIMIT)
    number("the map's width", max(map(len, rows)), 1, MAP_WIDTH_LIMIT)
    for symbol in dict.fromkeys("".join(rows)):
        terrain(symbol)
    return rows


def coord(value: Any) -> tuple[int, int]:
    try:
        x, y = value
    except (TypeError, ValueError):
        raise LevelError(f"coordinates are a pair (x, y), not {value!r:.60}") from None
    return number("x", x, 0, 79), number("y", y, 0, 21)


def region(first: Any, last: Any) -> str:
    return f"({','.join(map(str, (*coord(first), *coord(last))))})"


def shape(kind: Any, first: Any, last: Any) -> str:
    kind = one_of("shape", kind, SHAPES)
    return (
        f"line {coord(first)},{coord(last)}" if kind == "line" else f"{kind} {region(first, last)}"
    )


def variable(name: Any) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"\$?[A-Za-z_]+", name):
        raise LevelError(f"an area's name is made of letters and underscores, not {name!r:.60}")
    return f"${name.removeprefix('$')}"


def place(value: Any) -> str:
    if not isinstance(value, str):
        return "random" if value is None else str(coord(value))
    expression = value.strip()
    if (
        not expression.isprintable()
        or not _PLACE.fullmatch(expression)
        or _closes_early(expression)
    ):
        raise LevelError(
            f"{value!r:.60} is not a place",
            'Give (x, y), None, or an expression such as "$spot" or "rndcoord($room)".',
        )
    return expression


def _closes_early(expression: str) -> bool:
    depth = 0
    for bracket in re.findall(r"[()]", expression)[:-1]:
        depth += 1 if bracket == "(" else -1
        if not depth:
            return True
    return False


def monster_trait(value: Any) -> str:
    if isinstance(value, str) and value.isprintable() and _TRAIT_WITH_VALUE.fullmatch(value):
        return value
    return one_of("monster argument", value, _TRAITS)
