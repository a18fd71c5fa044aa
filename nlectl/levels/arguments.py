"""MiniHack's own constructor arguments, and what they come to in nle's terms."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from nlectl import actions
from nlectl.batch.rules import Goal
from nlectl.engine.observations import check_keys
from nlectl.engine.settings import DEFAULT_OPTIONS, check_settings
from nlectl.envs.arguments import NAMES, check_finite, check_names
from nlectl.envs.setup import Setup
from nlectl.errors import LevelError
from nlectl.levels.compiler import LEVEL_FILE
from nlectl.levels.referee import with_level
from nlectl.levels.rewards import AbstractRewardManager
from nlectl.levels.source import Des
from nlectl.levels.surroundings import REWARD_KEYS, refuse_wiki

#: MiniHack's options, with a pet and with autopickup of everything.
LEVEL_OPTIONS = tuple(o for o in DEFAULT_OPTIONS if "pickup" not in o and o != "time")

#: MiniHack's 85. Going up would leave the dungeon.
FULL_ACTIONS = tuple(a for a in actions.USEFUL_ACTIONS if a != actions.MiscDirection.UP)

_SEE_KEYS = b'[=()!+"'  # the actions that nle 0.8.1 added
_BLSTATS_BEFORE_ALIGNMENT = 26


@dataclass(frozen=True)
class LevelArguments:
    """docs/levels.md describes each."""

    des_file: Des | None = None
    reward_manager: AbstractRewardManager | None = None
    reward_win: float = 1.0
    reward_lose: float = 0.0
    autopickup: bool = True
    pet: bool = False
    include_see_actions: bool = True
    include_alignment_blstats: bool = True
    use_wiki: bool = False
    reward_keys: Iterable[str] = REWARD_KEYS


_OWN_NAMES = tuple(field.name for field in dataclasses.fields(LevelArguments))


def split(
    defaults: Mapping[str, Any], given: Mapping[str, Any]
) -> tuple[LevelArguments, dict[str, Any]]:
    """MiniHack's own arguments, checked, and those for `NetHack`, with the level among them."""
    check_names(given, _OWN_NAMES + NAMES)
    rest = dict(given)
    own = LevelArguments(
        **{k: rest.pop(k, defaults.get(k)) for k in _OWN_NAMES if k in given or k in defaults}
    )
    if own.use_wiki:
        refuse_wiki()
    files = check_settings(data_files=rest.get("data_files")).data_files
    rest["data_files"] = dict(files if own.des_file is None else with_level(files, own.des_file))
    if LEVEL_FILE not in rest["data_files"]:  # a saved game brings its level already compiled
        raise LevelError("no level was given", "Pass des_file: a path, text or a LevelGenerator.")
    if rest.get("options") is None:
        rest["options"] = level_options(own.autopickup, own.pet)
    if rest.get("actions") is None and not own.include_see_actions:
        rest["actions"] = [key for key in defaults["actions"] if key not in _SEE_KEYS]
    keys = rest.get("observation_keys", ())
    if isinstance(keys, list | tuple) and "pixel_crop" in keys:  # as in MiniHack
        rest["observation_keys"] = [*keys, "glyphs_crop"]
    checked = dataclasses.replace(
        own,
        reward_win=check_finite("reward_win", own.reward_win),
        reward_lose=check_finite("reward_lose", own.reward_lose),
        reward_keys=check_keys(own.reward_keys),
    )
    return checked, rest


def level_options(autopickup: bool = True, pet: bool = False) -> tuple[str, ...]:
    return LEVEL_OPTIONS + ("!autopickup",) * (not autopickup) + ("pettype:none",) * (not pet)


def shape_setup(setup: Setup, reward_keys: tuple[str, ...], has_alignment: bool) -> None:
    if not has_alignment and "blstats" in setup.observer.keys:
        setup.observer.shorten("blstats", _BLSTATS_BEFORE_ALIGNMENT)
    if setup.recorder:  # adding one later replaces the game, which would cut its recording short
        setup.episodes.observe_too((*REWARD_KEYS, *reward_keys, "misc"))
        setup.recorder.attach(setup.episodes.games)


def set_rewards(setup: Setup, has_manager: bool, win: float, lose: float) -> None:
    """With a manager, the library pays only the penalty, and leaves success to Python."""
    goal = Goal("none") if has_manager else Goal("success", True, range(0), win, lose)
    setup.episodes.use_rules(dataclasses.replace(setup.rules, goal=goal))
