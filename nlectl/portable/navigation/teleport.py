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


WANTS_KEY, WANTS_LINE, WANTS_SPACE = range(3)  # indices in misc
DEPTH, TURN, DNUM, DLEVEL = 12, 20, 23, 24  # indices in blstats
MENU_PAGE, MENU_TITLE = 23, 2  # lines

_ESCAPE, _SPACE, _WIZLEVELPORT, _WIZMAP = 0x1B, 0x20, 0x16, 0x06
_MAX_TELEPORTS = 12  # a confused hero, or one with the Amulet, often lands elsewhere
_MAX_PROMPTS = 2000
_PORTAL_DEPTH = 11  # the first at which a vault can hold the portal to Fort Ludios

_HEADING = re.compile(r"(\S[^:]*): (?:level|depth)s? (-?\d+)(?: to (-?\d+))?")
_ENTRY = re.compile(r"(?:([a-zA-Z]) - )?[ *]+([^:]+): (-?\d+)")
_TITLES = {branch.title: index for index, branch in enumerate(BRANCHES)}


class LevelAbsent(LevelError):
    """This seed's dungeon does not have the level."""


@dataclass(frozen=True)
class _Entry:
    name: str
    branch: int
    number: int
    keys: bytes  # the keys that select it in the menu; empty if it cannot be selected


@dataclass(frozen=True)
class _Dungeon:
    depths: dict[int, range]
    entries: list[_Entry]


def teleport(game: Controls, level: Level) -> None:
    """Cancel any open prompt, go to `level`, and page through the messages on arrival."""
    dismiss_prompts(game)
    if needs_menu(level):
        _go_by_menu(game, level)
        return
    for _ in range(_MAX_TELEPORTS):
        if game.blstats[DNUM] not in (level_names.MAIN, level_names.GEHENNOM):
            _go_by_menu(game, level)
        if game.blstats[DEPTH] == level.number:
            return
        # The first teleport to a depth below the castle stops in the Valley.
        _teleport_by_number(game, level.number)
    raise _unreachable(level)


def needs_menu(level: Level) -> bool:
    """Whether a hero in the main dungeon must read the menu of levels to get there."""
    return (
        bool(level.name) or level.branch is not None or level.number > level_names.GUARANTEED_DEPTH
    )


def dismiss_prompts(game: Controls) -> None:
    """Page through text and decline questions, until the game wants a command."""
    misc = game.misc
    for _ in range(_MAX_PROMPTS):
        if game.done:
            raise LevelError("the game ended before the level was reached")
        if not any(misc):
            return
        game.press(_SPACE if misc[WANTS_SPACE] else _ESCAPE)
    raise LevelError("the game does not stop asking questions")


def reveal_map(game: Controls) -> None:
    """Show the whole level, with the game's own #wizmap."""
    game.press(_WIZMAP)
    dismiss_prompts(game)


def _go_by_menu(game: Controls, level: Level) -> None:
    search_depth = _PORTAL_DEPTH
    for _ in range(_MAX_TELEPORTS + BRANCHES[level_names.MAIN].max_levels):
        dungeon = _open_menu(game)
        here = game.blstats[DNUM], game.blstats[DLEVEL]
        try:
            goal = _locate(dungeon, level)
        except LevelError:
            _close_menu(game)
            raise
        choices = [entry for entry in dungeon.entries if entry.keys]
        if here == goal or not choices:
            _close_menu(game)
        elif goal[0] != level_names.LUDIOS or any(choice.branch == goal[0] for choice in choices):
            _teleport_once(game, dungeon, choices, here, goal)
        else:  # the fort joins the dungeon only once a level with its portal has been made
            _close_menu(game)
            if search_depth not in dungeon.depths[level_names.MAIN]:
                raise LevelAbsent("this seed's dungeon has no portal to Fort Ludios")
            teleport(game, Level(search_depth))
            search_depth += 1
        if (game.blstats[DNUM], game.blstats[DLEVEL]) == goal:
            return
    raise _unreachable(level)


def _teleport_once(
    game: Controls,
    dungeon: _Dungeon,
    choices: list[_Entry],
    here: tuple[int, int],
    goal: tuple[int, int],
) -> None:
    """One teleport, from the open menu. Only the menu crosses branches, and it lists few levels."""
    branch, number = goal
    quest_home = (level_names.QUEST, 1)  # the hero cannot go below it until the quest leader agrees
    if here == quest_home and branch == level_names.QUEST:
        choice = choices[0]
    else:
        choice = min(
            (
                choice
                for choice in choices
                if goal == quest_home or (choice.branch, choice.number) != quest_home
            ),
            key=lambda choice: (choice.branch != branch, abs(choice.number - number)),
        )
        if here[0] == branch and choice.number != number:
            _close_menu(game)
            depth = number if branch == level_names.QUEST else dungeon.depths[branch][number - 1]
            _teleport_by_number(game, depth)
            return
    _type(game, choice.keys)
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
    for _ in range(4 * _MAX_TELEPORTS):
        _open_prompt(game)
        _type(game, b"?\r")
        dungeon = _parse_menu(game.read_menu() if game.misc[WANTS_SPACE] else [])
        if dungeon.entries:
            return dungeon
        dismiss_prompts(game)
    raise LevelError("the game does not show its menu of levels")


def _close_menu(game: Controls) -> None:
    game.press(_ESCAPE)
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


def _open_prompt(game: Controls) -> None:
    """Bring up "To what level do you want to teleport?"."""
    for _ in range(3):
        game.press(_WIZLEVELPORT)
        if game.misc[WANTS_LINE] and not game.misc[WANTS_SPACE]:
            return
        dismiss_prompts(game)
        _close_menu(game)  # cancels a prompt for a position, which misc does not show
    raise LevelError("#wizlevelport does not ask for a level")


def _teleport_by_number(game: Controls, number: int) -> None:
    _open_prompt(game)
    _type(game, b"%d\r" % number)
    dismiss_prompts(game)


def _type(game: Controls, keys: bytes) -> None:
    for key in keys:
        game.press(key)


def _unreachable(level: Level) -> LevelError:
    return LevelError(f"cannot reach level {level}: the teleports keep landing elsewhere")
