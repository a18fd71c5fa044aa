"""The settings of a game that begins on a custom level."""

from collections.abc import Iterable
from typing import Any

from nlectl.defaults import DEFAULT_OPTIONS
from nlectl.engine.options import readings
from nlectl.engine.settings import check_settings
from nlectl.levels.compiler import level_files
from nlectl.levels.source import Des


def level_options(autopickup: bool = True, pet: bool = False) -> tuple[str, ...]:
    """MiniHack's, in which autopickup takes everything."""
    options = tuple(o for o in DEFAULT_OPTIONS if "pickup" not in o and o != "time")
    return options + ("!autopickup",) * (not autopickup) + ("pettype:none",) * (not pet)


def override_options(
    options: Iterable[str], autopickup: bool | None, pet: bool | None
) -> list[str]:
    """A user's options, after those that overrule them. None overrules nothing."""
    is_many = isinstance(options, Iterable) and not isinstance(options, str)
    listed: list[Any] = list(options) if is_many else [options]
    first = []
    if autopickup is not None:
        first.append("autopickup" if autopickup else "!autopickup")
    if pet is False:
        first.append("pettype:none")
    elif pet and _refuses_pet(listed):  # else the options' kind of pet stays
        first.append("pettype:*")
    return first + listed


def _refuses_pet(options: list[str]) -> bool:
    return any(each.refuses_pet for each in readings(check_settings(character="", options=options)))


def level_settings(des: Des) -> dict[str, Any]:
    """`Game`'s arguments for this level, with no pet and no stray monsters, as in MiniHack."""
    return {"data_files": level_files(des), "options": level_options(), "spawn_monsters": False}
