"""Makes each named task's level from its parameters in `nlectl/minihack_tasks.py`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from nlectl.boxoban.puzzles import check_levels_dir
from nlectl.catalogue.boxoban import boxoban_levels
from nlectl.catalogue.grids import grid_levels
from nlectl.catalogue.package import des_file, labyrinth_map
from nlectl.core.arguments import Arguments
from nlectl.engine.checks import check_number
from nlectl.levels.choice import Levels, MakesLevel
from nlectl.levels.escaping import several
from nlectl.levels.generator import LevelGenerator, Place
from nlectl.levels.source import Des
from nlectl.levels.validation import MAP_HEIGHT_LIMIT, MAP_WIDTH_LIMIT
from nlectl.minihack_tasks import Named
from nlectl.pickling import pickled_from

_SQUARES = MAP_WIDTH_LIMIT * MAP_HEIGHT_LIMIT
#: The least and the most of each argument that is a number.
_RANGES = {
    "size": (2, MAP_HEIGHT_LIMIT),
    "w": (1, MAP_WIDTH_LIMIT),
    "h": (1, MAP_HEIGHT_LIMIT),
    "room_size": (4, 18),
    **dict.fromkeys(("n_monster", "n_trap", "n_boulder", "num_mon", "num_trap"), (0, _SQUARES)),
}
_DEATH = "/death"


def level_of(named: Named, arguments: Arguments) -> Levels:
    """A `des_file`, given the values of the task's `level_arguments`."""
    parameters = {**named.fixed, **{k: _checked(k, value) for k, value in arguments.items()}}
    if named.level in DRAWN:
        return DrawnLevels(named.level, parameters)
    return RECIPES[named.level](**parameters)


def fetch_levels(tasks: Iterable[Named]) -> None:
    """Have the cache hold whatever these need."""
    for named in tasks:
        if named.level != "grid":
            level_of(named, named.level_arguments)


def _checked(name: str, value: Any) -> Any:
    if name in _RANGES:
        return check_number(name, value, *_RANGES[name])
    if name == "flags":
        return tuple(several(value))
    return check_levels_dir(value) if name == "levels_dir" else value


@pickled_from("nlectl.catalogue")
class DrawnLevels:
    """A function that makes a level for each episode. It pickles as its parameters."""

    def __init__(self, recipe: str, parameters: Arguments) -> None:
        self.__setstate__((recipe, parameters))

    def __call__(self, rng: np.random.Generator) -> Des:
        return self._make(rng)

    def __getstate__(self) -> tuple[str, Arguments]:
        return self._recipe, self._parameters

    def __setstate__(self, state: tuple[str, Arguments]) -> None:
        self._recipe, self._parameters = state
        self._make = DRAWN[self._recipe](**self._parameters)

    def __deepcopy__(self, memo: dict[int, Any]) -> "DrawnLevels":
        return self


def room(size: int, random: bool, n_monster: int, n_trap: int, lit: bool) -> LevelGenerator:
    level = LevelGenerator(w=size, h=size, lit=lit)
    level.add_stair_down(None if random else (size - 1, size - 1))
    if not random:
        level.set_start_pos((0, 0))
    level.scatter(monsters=n_monster, traps=n_trap)
    return level


def river(n_monster: int, n_boulder: int, narrow: bool, lava: bool) -> LevelGenerator:
    level = LevelGenerator(w=25, h=7)
    stream = level.map[:, 18 : 20 if narrow else 21]
    stream[:] = "L" if lava and not narrow else "W"
    stream[[2, 4]] = "W"
    level.set_start_rect((0, 0), (18, 6))
    level.scatter(monsters=n_monster)
    level.set_area_variable("boulder_area", "fillrect", 1, 1, 18, 5)
    for _ in range(n_boulder):
        level.add_object_area("boulder_area", "boulder", "`")
    level.add_stair_down((24, 2))
    return level


def battle(lit: bool) -> LevelGenerator:
    level = LevelGenerator(w=34, h=5, fill=" ", lit=lit)
    _draw_room(level, 0, 0, 4, 4)
    _draw_room(level, 12, 0, 33, 4)
    level.map[2, 4:13] = "."
    level.map[2, 5:12] = "#"
    level.set_start_rect((1, 1), (3, 3))
    for x in (30, 31):
        for y in (1, 2, 3):
            level.add_monster("giant rat", place=(x, y))
    level.add_stair_down((32, 2))
    return level


def maze(w: int, h: int, premapped: bool) -> LevelGenerator:
    flags = ("hardfloor", "premapped") if premapped else ("hardfloor",)
    if (w, h) == (MAP_WIDTH_LIMIT, MAP_HEIGHT_LIMIT):  # which leaves no room for an outer wall
        level = LevelGenerator(w=w, h=h, fill=" ", flags=flags)
    else:
        check_number("w", w, 1, MAP_WIDTH_LIMIT - 2)
        check_number("h", h, 1, MAP_HEIGHT_LIMIT - 2)
        level = LevelGenerator(w=w + 2, h=h + 2, flags=flags)
        level.fill_terrain("rect", "-", 0, 0, w + 1, h + 1)
        level.fill_terrain("fillrect", " ", 1, 1, w, h)
    level.add_mazewalk()
    level.add_stair_down()
    return level


def labyrinth(big: bool) -> LevelGenerator:
    level = LevelGenerator(labyrinth_map(big))
    level.set_start_pos((19, 1) if big else (9, 1))
    level.add_stair_down((19, 7) if big else (14, 5))
    return level


def key_room(room_size: int, subroom_size: int, lit: bool) -> str:
    """MiniHack's file has a placeholder for each size."""
    subroom_size = check_number("subroom_size", subroom_size, 1, room_size - 2)
    text = des_file("key_and_door_tmp")
    blanks = {"RS": room_size, "SS": subroom_size, "lit": "lit" if lit else "unlit"}
    for blank, value in blanks.items():
        text = text.replace(blank, str(value))
    return text


def one_thing(thing: str, fixed: bool = False, distractions: bool = False) -> LevelGenerator:
    """An altar, a sink, or an object, which is its class's symbol and then its name."""
    level, place = LevelGenerator(w=5, h=5), (0, 0) if fixed else None
    if thing == "altar":
        level.add_altar(place, "neutral", "altar")
    elif thing == "sink":
        level.add_sink(place)
    else:
        level.add_object(thing[1:], thing[0], place)
    if fixed:
        level.set_start_pos((2, 2))
    if distractions:
        level.add_monster()
        level.add_object()
    return level


def one_item(
    size: int, items: Sequence[str], fixed: bool = False, greets: bool = False
) -> LevelGenerator:
    level = LevelGenerator(w=size, h=size)
    if greets:  # the first observation shows it
        level.header = level.header.replace("INIT_MAP", 'MESSAGE:"Welcome to MiniHack!"\nINIT_MAP')
        _light_only_the_map(level)
    _add_one_of(level, items, (0, 0) if fixed else None)
    if fixed:
        level.set_start_pos((2, 2))
    return level


def lava_river(items: Sequence[str], underfoot: bool = False) -> LevelGenerator:
    level = LevelGenerator(w=13, h=7)
    _draw_room(level, 0, 0, 12, 6)
    level.map[1:6, 6] = "L"
    _light_only_the_map(level)
    near_bank = ((2, 2), (2, 2)) if underfoot else ((1, 1), (5, 5))
    if not underfoot:
        level.set_area_variable("left_bank", "fillrect", 1, 1, 5, 5)
    level.set_area_variable("right_bank", "fillrect", 7, 1, 11, 5)
    _add_one_of(level, items, (2, 2) if underfoot else "rndcoord($left_bank)")
    level.set_start_rect(*near_bank)
    level.add_stair_down("rndcoord($right_bank)")
    return level


def death_in_hand() -> LevelGenerator:
    level = _passage(11, 3)
    level.map[:, 10] = ["-", "+", "-"]
    level.set_start_pos((1, 1))
    _add_one_of(level, [_DEATH], (1, 1))
    level.add_monster("minotaur", place=(9, 1), args=["asleep"])
    return level


def death_in_corridor() -> LevelGenerator:
    level = _passage(29, 3)
    level.set_start_pos((1, 1))
    level.add_stair_down((27, 1))
    _add_one_of(level, [_DEATH], (2, 1))
    level.add_monster("minotaur", place=(26, 1), args=["asleep"])
    return level


def death_in_room() -> LevelGenerator:
    level = _passage(29, 6)
    _draw_room(level, 0, 2, 6, 5)
    level.map[2, 1:6] = "."
    level.map[2:, [0, 6]] = "|"
    level.set_start_rect((1, 1), (5, 5))
    level.add_stair_down((27, 1))
    level.set_area_variable("safe_room", "fillrect", 1, 1, 4, 4)
    _add_one_of(level, [_DEATH], "rndcoord($safe_room)")
    level.add_monster("minotaur", place=(26, 1))
    return level


def death_in_labyrinth() -> LevelGenerator:
    level = labyrinth(big=True)
    level.add_monster("minotaur", place=(19, 9))
    _add_one_of(level, [_DEATH], None)
    return level


def _draw_room(level: LevelGenerator, left: int, top: int, right: int, bottom: int) -> None:
    """Floor, within walls that lie on these lines."""
    area = level.map[top : bottom + 1, left : right + 1]
    area[:] = "."
    area[:, [0, -1]] = "|"
    area[[0, -1]] = "-"


def _passage(w: int, h: int) -> LevelGenerator:
    """One row of floor, along the top of the map."""
    level = LevelGenerator(w=w, h=h, fill=" ")
    _draw_room(level, 0, 0, w - 1, 2)
    level.map[:3, [0, -1]] = "|"
    return level


def _light_only_the_map(level: LevelGenerator) -> None:
    """The generator's own light reaches one square farther."""
    level.footer = f'REGION:(0,0,{level.x - 1},{level.y - 1}),lit,"ordinary"\n'


def _add_one_of(level: LevelGenerator, items: Sequence[str], place: Place) -> None:
    """A blessed object, which the game draws evenly among these."""
    first, *others = items
    if others:
        level.add_line(f"IF [{100 // len(items)}%] {{")
    level.add_object(first[1:], first[0], place, "blessed")
    if others:
        level.add_line("} ELSE {")
        _add_one_of(level, others, place)
        level.add_line("}")


#: Each of these gives a function, which draws a level at every reset.
DRAWN: dict[str, Callable[..., MakesLevel]] = {"grid": grid_levels, "boxoban": boxoban_levels}
RECIPES: dict[str, Callable[..., Des]] = {
    "file": des_file,
    "room": room,
    "river": river,
    "battle": battle,
    "maze": maze,
    "labyrinth": labyrinth,
    "key_room": key_room,
    "thing": one_thing,
    "item": one_item,
    "lava": lava_river,
    "death_in_hand": death_in_hand,
    "death_in_corridor": death_in_corridor,
    "death_in_room": death_in_room,
    "death_in_labyrinth": death_in_labyrinth,
}
