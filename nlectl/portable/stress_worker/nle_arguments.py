"""Turns a reproducer's settings and seeds into arguments for nle's `Nethack` class."""

from __future__ import annotations

from typing import Any

from nlectl.errors import SettingsError

_CHARACTER_CODES = {
    "role": "arc bar cav hea kni mon pri ran rog sam tou val wiz",
    "race": "hum elf dwa gno orc",
    "align": "law neu cha",
    "gender": "mal fem",
}


def game_arguments(settings: dict[str, Any], default_options: Any) -> dict[str, Any]:
    """For `nethack.Nethack`. Old versions of nle take only some of them."""
    if settings.get("start"):
        raise SettingsError("nle cannot play this game: it begins at a start, which nle lacks")
    character = settings["character"]
    options = list(settings.get("options", default_options))
    given = {option.partition(":")[0] for option in options}
    for (
        part,
        codes,
    ) in _CHARACTER_CODES.items():  # in wizard mode, nle ignores the character in the name
        named = [code for code in character.split("-") if code in codes.split()]
        if named or part not in given:
            options.append(f"{part}:{named[0] if named else 'random'}")
    return {
        "playername": settings.get("player_name", "Agent") + (f"-{character}" if character else ""),
        "ttyrec": None,
        "options": options,
        "wizard": settings["wizard"],
        "spawn_monsters": settings.get("spawn_monsters", True),
        "fix_moon_phase": True,
    }


def seed_arguments(seed: Any) -> tuple[Any, ...]:
    """For `set_initial_seeds` and `set_current_seeds`."""
    if not isinstance(seed, dict):
        return seed, seed, False
    level_seed = () if seed.get("lgen") is None else (seed["lgen"],)
    return (seed["core"], seed["disp"], False, *level_seed)
