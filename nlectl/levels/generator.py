"""Writes a level's description from Python."""

# MiniHack named the arguments that shadow builtins.
# ruff: noqa: A002

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl import tables
from nlectl.errors import LevelError
from nlectl.levels import escaping
from nlectl.levels.source import LEVEL_NAME
from nlectl.levels.validation import MAP_HEIGHT_LIMIT, MAP_WIDTH_LIMIT
from nlectl.pickling import pickled_from

Coord = Sequence[int]
#: None for a random square, (x, y), or a des expression such as "rndcoord($room)".
Place = Coord | str | None

_FREQUENCY = 7  # G_FREQ, the bits of `Monster.generation` that say how common it is


@pickled_from("nlectl.levels")
class LevelGenerator:
    """A level with one map, in the middle of the screen. (0, 0) is the map's top left corner.

    Give `map` as text, or `w`, `h` and `fill` for a rectangle. `solidfill` surrounds it.
    """

    def __init__(
        self,
        map: str | None = None,
        w: int = 8,
        h: int = 8,
        fill: str = ".",
        lit: bool = True,
        flags: Iterable[str] = ("hardfloor",),
        solidfill: str = " ",
    ) -> None:
        named = ",".join(
            escaping.one_of("flag", flag, escaping.FLAGS) for flag in escaping.several(flags)
        )
        self.header = "".join(
            [
                f"\nMAZE: \"{LEVEL_NAME}\", ' '\n",
                f"FLAGS:{named}\n" if named else "",
                f"INIT_MAP: solidfill,{escaping.terrain(solidfill)}\nGEOMETRY:center,center\n",
            ]
        )
        self.init_map(map, w, h, fill)
        self.footer = f'REGION:(0,0,{self.x},{self.y}),{"lit" if lit else "unlit"},"ordinary"\n'
        self.stair_up_exist = False

    def init_map(self, map: str | None = None, x: int = 8, y: int = 8, fill: str = ".") -> None:
        """Replace the map with this text, or with `x` by `y` squares of `fill`."""
        if map is None:
            escaping.terrain(fill)
            width = escaping.number("the map's width", x, 1, MAP_WIDTH_LIMIT)
            rows = [fill * width] * escaping.number("the map's height", y, 1, MAP_HEIGHT_LIMIT)
        else:
            rows = escaping.map_rows(map)
        self.x, self.y = max(len(row) for row in rows), len(rows)
        self.map = np.array([list(row.ljust(self.x)) for row in rows])

    def get_map_array(self) -> NDArray[np.str_]:
        """The map itself, as `[y, x]`. Changing it changes the level."""
        return self.map

    def get_map_str(self) -> str:
        return "".join(f"{''.join(row)}\n" for row in self.map.tolist())

    def get_des(self) -> str:
        drawn = self.get_map_str()
        escaping.map_rows(drawn)
        return f"{self.header}MAP\n{drawn}ENDMAP\n{self.footer}"

    def add_line(self, str: str) -> None:
        """Add des code as it is. Every other method checks and quotes what it is given."""
        self.footer += f"{str}\n"

    def add_object(
        self,
        name: str = "random",
        symbol: str | None = "%",
        place: Place = None,
        cursestate: str | None = None,
    ) -> None:
        """`symbol` is the object's class, as "!" for a potion. A random object has any class."""
        what = name if name == "random" else escaping.named(name, symbol)
        state = escaping.one_of("cursestate", cursestate or "random", escaping.CURSE_STATES)
        self.add_line(f"OBJECT:{what},{escaping.place(place)}{f',{state}' * (state != 'random')}")

    def add_object_area(
        self,
        area_name: str,
        name: str = "random",
        symbol: str | None = "%",
        cursestate: str | None = None,
    ) -> None:
        """Add an object somewhere in an area from `set_area_variable`."""
        self.add_object(name, symbol, f"rndcoord({escaping.variable(area_name)})", cursestate)

    def add_monster(
        self,
        name: str = "random",
        symbol: str | None = None,
        place: Place = None,
        args: Iterable[str] = (),
        group: bool = True,
    ) -> None:
        """`symbol` is the monster's class. `args` are words such as "hostile" and "asleep".

        With neither a name nor a class, NetHack may make a whole pack, unless `group` is false.
        """
        symbol = None if symbol == "random" else symbol
        if name != "random":
            what = escaping.named(name, symbol)
        else:
            what = name if symbol is None else escaping.character(symbol)
        traits = "".join(f",{escaping.monster_trait(trait)}" for trait in escaping.several(args))
        where = escaping.place(place)
        if what == "random" and not group:  # a monster that has been named comes alone
            self.add_line(f"$lone_monster = monster:{{ {_first_level_monsters()} }}")
            self.add_line("SHUFFLE:$lone_monster")
            what = "$lone_monster[0]"
        self.add_line(f"MONSTER:{what},{where}{traits}")

    def scatter(self, monsters: int = 0, traps: int = 0) -> None:
        """Add random monsters, and then teleport traps, on random squares."""
        for _ in range(monsters):
            self.add_monster()
        for _ in range(traps):
            self.add_trap()

    def add_terrain(self, coord: Coord, flag: str, in_footer: bool = False) -> None:
        """Change a square of the map or, with `in_footer`, change it after all added so far."""
        (x, y), symbol = escaping.coord(coord), escaping.terrain(flag)
        if in_footer:
            self.add_line(f"TERRAIN: {(x, y)}, {symbol}")
        elif x < self.x and y < self.y:
            self.map[y, x] = flag
        else:
            raise LevelError(f"{(x, y)} lies outside the map, which is {self.x}x{self.y}")

    def fill_terrain(self, type: str, flag: str, x1: int, y1: int, x2: int, y2: int) -> None:
        """`type` is "fillrect", "rect" for its outline, or "line"."""
        self.add_line(
            f"TERRAIN:{escaping.shape(type, (x1, y1), (x2, y2))},{escaping.terrain(flag)}"
        )

    def set_area_variable(
        self, var_name: str, type: str, x1: int, y1: int, x2: int, y2: int
    ) -> None:
        """Name an area, shaped as in `fill_terrain`."""
        area = escaping.shape(type, (x1, y1), (x2, y2))
        self.add_line(f"{escaping.variable(var_name)} = selection:{area}")

    def add_stair_down(self, place: Place = None) -> None:
        self.add_line(f"STAIR:{escaping.place(place)},down")

    def add_goal_pos(self, place: Place = None) -> None:
        """The same as `add_stair_down`."""
        self.add_stair_down(place)

    def set_start_pos(self, coord: Coord) -> None:
        """Where the hero starts, on stairs up. Only the first start that is set counts."""
        x, y = escaping.coord(coord)
        self._start((x, y), (x, y), (min(abs(x - 1), self.x - 1), min(abs(y - 1), self.y - 1)))

    def set_start_rect(self, p1: Coord, p2: Coord) -> None:
        """Start anywhere between these corners, except at (0, 0)."""
        self._start(escaping.coord(p1), escaping.coord(p2), (0, 0))

    def _start(self, first: Any, last: Any, left_out: Any) -> None:
        if not self.stair_up_exist:  # the statement must leave some square out
            self.add_line(
                f"BRANCH:{escaping.region(first, last)},{escaping.region(left_out, left_out)}"
            )
        self.stair_up_exist = True

    def add_door(self, state: str, place: Place = None) -> None:
        self.add_line(
            f"DOOR:{escaping.one_of('door state', state, escaping.DOORS)},{escaping.place(place)}"
        )

    def add_altar(self, place: Place = None, align: str = "random", type: str = "random") -> None:
        align = escaping.one_of("alignment", align, escaping.ALIGNMENTS)
        kind = escaping.one_of("altar type", type, escaping.ALTARS)
        self.add_line(f"ALTAR:{escaping.place(place)},{align},{kind}")

    def add_sink(self, place: Place = None) -> None:
        self.add_line(f"SINK:{escaping.place(place)}")

    def add_fountain(self, place: Place = None) -> None:
        self.add_line(f"FOUNTAIN: {escaping.place(place)}")

    def add_trap(self, name: str = "teleport", place: Place = None) -> None:
        name = escaping.one_of("trap", name, escaping.TRAPS)
        self.add_line(
            f"TRAP:{name if name == 'random' else escaping.text(name)},{escaping.place(place)}"
        )

    def add_gold(self, amount: int, place: Place = None) -> None:
        amount = escaping.number("the amount of gold", amount, 1, (1 << 31) - 1)
        self.add_line(f"GOLD: {amount},{escaping.place(place)}")

    def add_boulder(self, place: Place = None) -> None:
        self.add_line(f'OBJECT: "boulder", {escaping.place(place)}')

    def wallify(self) -> None:
        """Put walls where stone touches floor."""
        self.add_line("WALLIFY")

    def add_mazewalk(self, coord: Coord | None = None, dir: str = "east") -> None:
        """Carve a random maze through the stone, from `coord` or the map's middle."""
        x, y = (self.x // 2, self.y // 2) if coord is None else escaping.coord(coord)
        self.add_line(
            f"MAZEWALK:({x},{y}),{escaping.one_of('direction', dir, escaping.DIRECTIONS)}"
        )


def _first_level_monsters() -> str:
    """The names that NetHack draws from for a new hero, each as often as its chance."""
    easiest = (monster for monster in tables.monsters() if monster.difficulty <= 1)
    return ", ".join(
        escaping.text(monster.name)
        for monster in easiest
        for _ in range(monster.generation & _FREQUENCY)
    )
