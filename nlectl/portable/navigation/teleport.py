"""Takes a hero to any level by keys alone, through the game's own #wizlevelport."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nlectl.errors import LevelError
from nlectl.portable.navigation import level_names
from nlectl.portable.navigation.level_names import BRANCHES, Level

if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Protocol

    class Controls(Protocol):
        misc: Sequence[int]
        blstats: Sequence[int]

        @property
        def done(self) -> bool: ...

        def press(self, key: int) -> object: ...

        def read_menu(self) -> list[str]:
            """The lines of the open menu after its title, leaving it on its first page."""


ESCAPE, SPACE, WIZLEVELPORT, _WIZMAP = 0x1B, 0x20, 0x16, 0x06
ASKS_KEY, ASKS_LINE, WAITS = range(3)  # in misc
TURN = 20  # in blstats
MENU_PAGE, MENU_TITLE = 23, 2  # lines

_DEPTH, _DNUM, _DLEVEL = 12, 23, 24  # in blstats
_MOST_HOPS = 12  # a confused hero, or one with the Amulet, often lands elsewhere
_MOST_PROMPTS = 2000
_PORTAL_DEPTH = 11  # the first at which a vault can hold the portal to Fort Ludios

_HEADING = re.compile(r"(\S[^:]*): (?:level|depth)s? (-?\d+)(?: to (-?\d+))?")
_ENTRY = re.compile(r"(?:([a-zA-Z]) - )?[ *]+([^:]+): (-?\d+)")
_TITLES = {branch.title: index for index, branch in enumerate(BRANCHES)}


class LevelAbsent(LevelError):
    """This seed's dungeon does not have the level."""


class NoWizardMode(LevelError):
    """The game does not take #wizlevelport."""


@dataclass(frozen=True)
class _Entry:
    name: str
    branch: int
    number: int
    keys: bytes  # they choose it in the menu; none if it cannot be chosen


@dataclass(frozen=True)
class _Dungeon:
    depths: dict[int, range]
    entries: list[_Entry]


def teleport(game: Controls, level: Level) -> None:
    """Cancel any prompt, go there, and page through what is said on arrival."""
    dismiss_prompts(game)
    if needs_menu(level):
        _go_by_menu(game, level)
        return
    for _ in range(_MOST_HOPS):
        if game.blstats[_DNUM] not in (level_names.MAIN, level_names.GEHENNOM):
            _go_by_menu(game, level)
        if game.blstats[_DEPTH] == level.number:
            return
        _answer(game, b"%d\r" % level.number)  # past the castle, the first stops in the Valley
    raise _stuck(level)


def needs_menu(level: Level) -> bool:
    """Whether a hero in the main dungeon must read the menu of levels to get there."""
    return bool(level.name) or level.branch is not None or level.number > level_names.ALWAYS_THERE


def dismiss_prompts(game: Controls) -> None:
    """Page through text and decline questions, until the game wants a command."""
    misc = game.misc
    for _ in range(_MOST_PROMPTS):
        if game.done:
            raise LevelError("the game ended on the way")
        if not any(misc):
            return
        game.press(SPACE if misc[WAITS] else ESCAPE)
    raise LevelError("the game does not stop asking questions")


def reveal_map(game: Controls) -> None:
    """Show the whole level, with the game's own #wizmap."""
    game.press(_WIZMAP)
    dismiss_prompts(game)


def _go_by_menu(game: Controls, level: Level) -> None:
    unsearched = _PORTAL_DEPTH
    for _ in range(_MOST_HOPS + BRANCHES[level_names.MAIN].most_levels):
        dungeon = _open_menu(game)
        here = game.blstats[_DNUM], game.blstats[_DLEVEL]
        try:
            goal = _locate(dungeon, level)
        except LevelError:
            _close_menu(game)
            raise
        doors = [entry for entry in dungeon.entries if entry.keys]
        if here == goal or not doors:
            _close_menu(game)
        elif goal[0] != level_names.LUDIOS or any(door.branch == goal[0] for door in doors):
            _hop(game, dungeon, doors, here, goal)
        else:  # the fort joins the dungeon only once a level with its portal has been made
            _close_menu(game)
            if unsearched not in dungeon.depths[level_names.MAIN]:
                raise LevelAbsent("this seed's dungeon has no portal to Fort Ludios")
            teleport(game, Level(unsearched))
            unsearched += 1
        if (game.blstats[_DNUM], game.blstats[_DLEVEL]) == goal:
            return
    raise _stuck(level)


def _hop(
    game: Controls,
    dungeon: _Dungeon,
    doors: list[_Entry],
    here: tuple[int, int],
    goal: tuple[int, int],
) -> None:
    """One teleport, from the open menu. Only the menu crosses branches, and it lists few levels."""
    branch, number = goal
    quest_home = (level_names.QUEST, 1)  # no one goes down from there before the leader agrees
    if here == quest_home and branch == level_names.QUEST:
        door = doors[0]
    else:
        door = min(
            (
                door
                for door in doors
                if goal == quest_home or (door.branch, door.number) != quest_home
            ),
            key=lambda door: (door.branch != branch, abs(door.number - number)),
        )
        if here[0] == branch and door.number != number:
            _close_menu(game)
            depth = number if branch == level_names.QUEST else dungeon.depths[branch][number - 1]
            _answer(game, b"%d\r" % depth)
            return
    _type(game, door.keys)
    dismiss_prompts(game)


def _locate(dungeon: _Dungeon, level: Level) -> tuple[int, int]:
    """The level's branch, and its number there."""
    if level.name:
        name = level_names.SPECIAL_LEVELS[level.name]
        for entry in dungeon.entries:
            if entry.name == name or (name[0] == "-" and entry.name.endswith(name)):
                return entry.branch, entry.number
    elif level.branch is None:
        for branch in (level_names.MAIN, level_names.GEHENNOM):
            if level.number in dungeon.depths.get(branch, ()):
                return branch, dungeon.depths[branch].index(level.number) + 1
    elif level.number <= len(dungeon.depths.get(level.branch, ())):
        return level.branch, level.number
    if list(dungeon.depths) == [level_names.PLANES]:
        raise LevelError(f"cannot reach level {level}: no teleport leaves the Elemental Planes")
    raise LevelAbsent(f"this seed's dungeon has no level {level}", "Try another seed.")


def _open_menu(game: Controls) -> _Dungeon:
    for _ in range(4 * _MOST_HOPS):
        _ask(game)
        _type(game, b"?\r")
        dungeon = _parse_menu(game.read_menu() if game.misc[WAITS] else [])
        if dungeon.entries:
            return dungeon
        dismiss_prompts(game)
    raise LevelError("the game does not show its menu of levels")


def _close_menu(game: Controls) -> None:
    game.press(ESCAPE)
    dismiss_prompts(game)


def _parse_menu(lines: list[str]) -> _Dungeon:
    dungeon, branch = _Dungeon({}, []), None
    for index, line in enumerate(lines):
        heading, entry = _HEADING.match(line), _ENTRY.match(line)
        if heading and heading[1] in _TITLES:
            branch = _TITLES[heading[1]]
            dungeon.depths[branch] = range(int(heading[2]), int(heading[3] or heading[2]) + 1)
        elif entry and branch is not None:
            pages = b">" * ((index + MENU_TITLE) // MENU_PAGE)
            keys = pages + entry[1].encode() if entry[1] else b""
            number = int(entry[3]) - dungeon.depths[branch].start + 1
            dungeon.entries.append(_Entry(entry[2], branch, number, keys))
    return dungeon


def _ask(game: Controls) -> None:
    """Bring up "To what level do you want to teleport?"."""
    for _ in range(3):
        game.press(WIZLEVELPORT)
        if game.misc[ASKS_LINE] and not game.misc[WAITS]:
            return
        dismiss_prompts(game)
        _close_menu(game)  # misc does not show a prompt for a position, which takes the key too
    raise NoWizardMode("the game does not take #wizlevelport")


def _answer(game: Controls, answer: bytes) -> None:
    _ask(game)
    _type(game, answer)
    dismiss_prompts(game)


def _type(game: Controls, keys: bytes) -> None:
    for key in keys:
        game.press(key)


def _stuck(level: Level) -> LevelError:
    return LevelError(f"cannot reach level {level}: the teleports keep landing elsewhere")
