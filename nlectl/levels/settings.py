"""The settings of a game that begins on a custom level."""

from typing import Any

from nlectl.defaults import DEFAULT_OPTIONS
from nlectl.levels.compiler import level_files
from nlectl.levels.source import Des


def level_options(autopickup: bool = True, pet: bool = False) -> tuple[str, ...]:
    """MiniHack's, in which autopickup takes everything."""
    options = tuple(o for o in DEFAULT_OPTIONS if "pickup" not in o and o != "time")
    return options + ("!autopickup",) * (not autopickup) + ("pettype:none",) * (not pet)


def level_settings(des: Des) -> dict[str, Any]:
    """`Game`'s arguments for this level, with no pet and no stray monsters, as in MiniHack."""
    return {"data_files": level_files(des), "options": level_options(), "spawn_monsters": False}
