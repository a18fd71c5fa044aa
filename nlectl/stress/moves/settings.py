"""Draws the settings of a new game."""

import dataclasses
from functools import cache
from random import Random

from nlectl import tables
from nlectl.engine.settings import Settings
from nlectl.stress.drawn_options import draw_options, option_name
from nlectl.stress.moves import wishes


def draw_settings(
    rng: Random, base: Settings, keeps_character: bool, needs_wizard: bool
) -> Settings:
    """Settings that nle can play too, with `base`'s data files and limits."""
    wizard = needs_wizard or rng.random() < 0.93
    drawn = draw_options(rng, wizard) if rng.random() < 0.7 else {}
    if needs_wizard:  # for a teleport, which reads in the status lines where it has landed
        drawn.pop("status_updates", None)
    is_custom_level = bool(base.data_files)
    if is_custom_level:
        drawn.pop("pettype", None)
    kept = [option for option in base.options if option_name(option) not in drawn]
    kit = wishes.kit(rng) if rng.random() < 0.5 else []
    return dataclasses.replace(
        base,
        character=base.character if keeps_character else _draw_character(rng),
        wizard=wizard,
        options=(*kept, *drawn.values()),
        wizkit=(*base.wizkit, *kit) if wizard else (),
        spawn_monsters=base.spawn_monsters and rng.random() < 0.9,
    )


def _draw_character(rng: Random) -> str:
    """Wizards come more often, because few other heroes can cast the harder spells."""
    role = "wiz" if rng.random() < 0.15 else rng.choice(list(_characters_by_role()))
    return rng.choice(_characters_by_role()[role])


@cache
def _characters_by_role() -> dict[str, list[str]]:
    roles: dict[str, list[str]] = {}
    for character in tables.characters():
        roles.setdefault(character.partition("-")[0], []).append(character)
    return roles
