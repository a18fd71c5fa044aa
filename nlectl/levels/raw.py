"""A level in the raw game, as the commands play it."""

from typing import Any

from nlectl.levels.arguments import level_options
from nlectl.levels.compiler import level_files
from nlectl.levels.source import Des


def level_settings(des: Des) -> dict[str, Any]:
    """`Game`'s arguments for this level, with no pet and no stray monsters, as in MiniHack."""
    return {"data_files": level_files(des), "options": level_options(), "spawn_monsters": False}
