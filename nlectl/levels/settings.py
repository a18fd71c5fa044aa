"""The settings of a game that begins on a custom level."""

import re
from collections.abc import Iterable
from typing import Any

from nlectl.defaults import DEFAULT_OPTIONS
from nlectl.engine.settings import check_settings
from nlectl.levels.compiler import level_files
from nlectl.levels.source import Des

#: The option `pettype`, which NetHack lets one shorten: its negation, and its value's first letter.
_PET_TYPE = re.compile(r"\s*(!|no)?pet(?:t|ty|typ|type)?\s*(?:[:=]\s*(.).*)?", re.IGNORECASE)
_RC_OPTIONS = re.compile(r"(?im)^\s*OPTI\w*\s*[:=](.*)")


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
    """The list's first choice wins. Then comes the first on the last line of an rc file."""
    settings = check_settings(options=options)
    lines = _RC_OPTIONS.findall(settings.rc.replace("\\\n", " "))
    in_file = [option for line in reversed(lines) for option in line.split(",")]
    for option in (*settings.options, *in_file):
        if choice := _PET_TYPE.fullmatch(option):
            return bool(choice[1]) or choice[2] in ("n", "N")
    return False


def level_settings(des: Des) -> dict[str, Any]:
    """`Game`'s arguments for this level, with no pet and no stray monsters, as in MiniHack."""
    return {"data_files": level_files(des), "options": level_options(), "spawn_monsters": False}
