"""Levels that the `minigrid` package lays out."""

import inspect
import os
import pkgutil
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import gymnasium
import numpy as np

from nlectl.core.arguments import check_choice
from nlectl.errors import NlectlError
from nlectl.levels.escaping import DOORS
from nlectl.levels.generator import LevelGenerator
from nlectl.levels.validation import MAP_HEIGHT_LIMIT, MAP_WIDTH_LIMIT

_ROOMS, _CROSSING = "minigrid.envs:MultiRoomEnv", "minigrid.envs:CrossingEnv"
#: The layouts that MiniHack adds to MiniGrid's.
_ADDED = {
    "MiniGrid-MultiRoom-N10-v0": (_ROOMS, {"minNumRooms": 10, "maxNumRooms": 10}),
    "MiniGrid-LavaCrossingS19N13-v0": (_CROSSING, {"size": 19, "num_crossings": 13}),
    "MiniGrid-LavaCrossingS19N17-v0": (_CROSSING, {"size": 19, "num_crossings": 17}),
}
_HINT = 'Run `pip install "minigrid>=3.1"`, or install nlectl with its `minigrid` extra.'
#: All games share one MiniGrid environment of each layout.
_in_use = threading.Lock()
os.register_at_fork(
    before=_in_use.acquire, after_in_parent=_in_use.release, after_in_child=_in_use.release
)


def grid_levels(
    env_name: str, num_mon: int, num_trap: int, door_state: str, lava_walls: bool
) -> Callable[[np.random.Generator], LevelGenerator]:
    check_choice("door_state", door_state, DOORS)
    env = _minigrid_env(check_choice("env_name", env_name, list(_layouts())))
    symbols = {"wall": "L" if lava_walls else "|", "lava": "L", "door": "+", "goal": "."}

    def make(rng: np.random.Generator) -> LevelGenerator:
        with _in_use:
            env.np_random = rng
            env.reset()
            cells, start = env.grid.grid, env.agent_pos
        # MiniHack leaves out the grid's last row, and the empty ones above the first wall.
        things = {
            divmod(index, env.width): cell.type
            for index, cell in enumerate(cells[: -env.width])
            if cell is not None
        }
        top, bottom = min(things)[0], max(things)[0]
        rows = [["."] * env.width for _ in range(top, bottom + 1)]
        for (y, x), kind in things.items():
            rows[y - top][x] = symbols[kind]

        def places(wanted: str) -> list[tuple[int, int]]:
            return [(x, y - top) for (y, x), kind in things.items() if kind == wanted]

        level = LevelGenerator("\n".join(_with_stone_outside("".join(row)) for row in rows))
        level.add_stair_down(*places("goal"))
        level.set_start_pos((start[0], start[1] - top))
        for door in places("door"):
            level.add_door(door_state, door)
        level.wallify()
        level.scatter(monsters=num_mon, traps=num_trap)
        return level

    return make


def _with_stone_outside(row: str) -> str:
    """Before its first wall and after its last. A gap between two rooms stays floor."""
    return row.lstrip(".").rjust(len(row)).rstrip(".").ljust(len(row))


@cache
def _layouts() -> dict[str, tuple[str, dict[str, Any]]]:
    try:
        import_module("minigrid")  # which registers its ids
    except ImportError as error:
        raise NlectlError(f"this task needs the package minigrid: {error}", _HINT) from error
    if "width" not in inspect.signature(pkgutil.resolve_name(_ROOMS)).parameters:
        raise NlectlError("this task needs minigrid 3.1 or later", _HINT)
    registered = {
        name: (str(spec.entry_point), spec.kwargs)
        for name, spec in gymnasium.registry.items()
        if spec.entry_point in (_ROOMS, _CROSSING)
    }
    return registered | _ADDED


@cache
def _minigrid_env(name: str) -> Any:
    entry_point, arguments = _layouts()[name]
    whole_map = {"width": MAP_WIDTH_LIMIT, "height": MAP_HEIGHT_LIMIT}
    sized = arguments | whole_map if entry_point == _ROOMS else arguments
    return pkgutil.resolve_name(entry_point)(**sized, agent_view_size=3)  # the quickest view
