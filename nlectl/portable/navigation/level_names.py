"""Parses level names: `10`, `mines:7`, `oracle`, and lists and ranges of those."""

from __future__ import annotations

import difflib
import re
import unicodedata
from dataclasses import dataclass

from nlectl.errors import LevelError


@dataclass(frozen=True)
class Branch:
    name: str
    title: str  # as the game's teleport menu has it
    max_levels: int
    aliases: str = ""


#: In the game's order, so that an index is the `DNUM` of `blstats`.
BRANCHES = (
    Branch("dungeons", "The Dungeons of Doom", 29, "dungeon doom main"),
    Branch("gehennom", "Gehennom", 24, "hell"),
    Branch("mines", "The Gnomish Mines", 9, "mine"),
    Branch("quest", "The Quest", 6),
    Branch("sokoban", "Sokoban", 4, "soko"),
    Branch("ludios", "Fort Ludios", 1),
    Branch("vlad", "Vlad's Tower", 3, "vlads tower"),
    Branch("planes", "The Elemental Planes", 5, "endgame"),
)
MAIN, GEHENNOM, MINES, QUEST, SOKOBAN, LUDIOS, VLAD, PLANES = range(len(BRANCHES))

MAX_DEPTH = BRANCHES[MAIN].max_levels + BRANCHES[GEHENNOM].max_levels
GUARANTEED_DEPTH = 45  # every seed's dungeon is at least this deep

#: Our name for each special level, and the game's. A quest level's name begins with the role.
SPECIAL_LEVELS = {
    **{
        name: name
        for name in "oracle rogue medusa castle valley asmodeus juiblex orcus wizard1 wizard2 "
        "wizard3 fakewiz1 fakewiz2 sanctum soko1 soko2 soko3 soko4 knox tower1 tower2 tower3 "
        "earth air fire water astral".split()
    },
    "bigroom": "bigrm",
    "baalzebub": "baalz",
    "minetown": "minetn",
    "minesend": "minend",
    "questhome": "-strt",
    "questlocate": "-loca",
    "questgoal": "-goal",
}

_TEXT_LIMIT = 10_000
_EXAMPLES = "Levels look like 10, 10-12, 1,5,10-12, mines:7-9, oracle or all."


@dataclass(frozen=True)
class Level:
    """A special level by `name`, or a `number` within a `branch`. A bare `number` is a depth."""

    number: int = 0
    branch: int | None = None
    name: str = ""

    def __str__(self) -> str:
        if self.branch is None:
            return self.name or str(self.number)
        return f"{BRANCHES[self.branch].name}:{self.number}"


def parse_levels(text: str) -> tuple[Level, ...]:
    """In the order given, each once. A bare number is a depth, even after `mines:7,`."""
    if len(text) > _TEXT_LIMIT:
        raise LevelError(f"the list of levels is longer than {_TEXT_LIMIT:,} characters")
    plain = re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text).lower())
    parts = [part.strip() for part in plain.split(",") if part.strip()]
    if not parts:
        raise LevelError("no level is named", _EXAMPLES)
    return tuple(dict.fromkeys(level for part in parts for level in _parse_part(part)))


def parse_level(level: int | str) -> Level:
    levels = parse_levels(str(level))
    if len(levels) > 1:
        raise LevelError(
            f"{level!r:.60} names {len(levels)} levels, and one is needed",
            f"Name one, such as {levels[0]}.",
        )
    return levels[0]


def _normalize(text: str) -> str:
    return re.sub(r"^the\b|[\s'\u2019_-]", "", text.strip())


_BRANCH_NAMES = {
    _normalize(name): index
    for index, branch in enumerate(BRANCHES)
    for name in (branch.name, branch.title.lower(), *branch.aliases.split())
}
_SPECIAL_NAMES = {name: ours for ours, its in SPECIAL_LEVELS.items() for name in (ours, its)}


def _levels_of(branch: int) -> list[Level]:
    return [Level(number + 1, branch) for number in range(BRANCHES[branch].max_levels)]


def _parse_part(part: str) -> list[Level]:
    name, colon, numbers = part.partition(":")
    word = _normalize(name)
    if colon and word in ("dlvl", "depth"):
        return _parse_part(numbers)
    if colon:
        if word not in _BRANCH_NAMES:
            known = ", ".join(branch.name for branch in BRANCHES)
            raise LevelError(f"unknown branch {name.strip()!r:.60}", f"Choose from: {known}.")
        index = _BRANCH_NAMES[word]
        span = _parse_range(
            numbers, part, BRANCHES[index].max_levels, BRANCHES[index].name + " levels"
        )
        return [Level(number, index) for number in span]
    if word == "all":
        depths = [Level(depth + 1) for depth in range(MAX_DEPTH)]
        return depths + [
            level for index in range(MINES, len(BRANCHES)) for level in _levels_of(index)
        ]
    if word in _SPECIAL_NAMES:
        return [Level(name=_SPECIAL_NAMES[word])]
    if word in _BRANCH_NAMES:
        return _levels_of(_BRANCH_NAMES[word])
    if word[:1].isalpha():
        close = difflib.get_close_matches(word, [*SPECIAL_LEVELS, *_BRANCH_NAMES], n=1)
        hint = f"Did you mean {close[0]}?" if close else f"Names: {', '.join(SPECIAL_LEVELS)}."
        raise LevelError(f"unknown level {part!r:.60}", f"{hint} {_EXAMPLES}")
    return [Level(depth) for depth in _parse_range(part, part, MAX_DEPTH, "depths")]


def _parse_range(numbers: str, part: str, highest: int, what: str) -> range:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:-\s*([0-9]{1,9})\s*)?", numbers)
    if not match:
        raise LevelError(f"{part!r:.60} is not a level's number or a range of them", _EXAMPLES)
    first, last = int(match[1]), int(match[2] or match[1])
    for number in (first, last):
        if not 1 <= number <= highest:
            raise LevelError(
                f"there is no level {number} in {part!r}: {what} run from 1 to {highest}"
            )
    if first > last:
        raise LevelError(f"the range {part!r} runs backwards", f"Write {last}-{first}.")
    return range(first, last + 1)
