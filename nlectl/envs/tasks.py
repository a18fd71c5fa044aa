"""nle's other eight tasks."""

from collections.abc import Mapping
from typing import Any, ClassVar

from nlectl import tables
from nlectl.actions import ACTIONS, TASK_ACTIONS
from nlectl.batch.rules import Goal
from nlectl.engine.settings import DEFAULT_OPTIONS
from nlectl.envs.arguments import DEFAULT_KEYS
from nlectl.envs.env import NetHack

Defaults = Mapping[str, Any]


class NetHackScore(NetHack):
    """23 actions. The reward is the change in score, with a penalty for steps that take no turn."""

    defaults: ClassVar[Defaults] = {"actions": TASK_ACTIONS, "penalty_step": -0.01}


class NetHackStaircase(NetHackScore):
    """Stand on a staircase down."""

    @classmethod
    def native_goal(cls) -> Goal:
        return Goal("success", on_stairs_down=True)


class NetHackStaircasePet(NetHackScore):
    """Stand on a staircase down, with a pet beside you."""

    @classmethod
    def native_goal(cls) -> Goal:
        return Goal("success", True, range(tables.GLYPH_PET_OFF, tables.GLYPH_INVIS_OFF))


class NetHackOracle(NetHackScore):
    """Stand beside the Oracle."""

    @classmethod
    def native_goal(cls) -> Goal:
        oracle = tables.GLYPH_MON_OFF + [kind.name for kind in tables.monsters()].index("Oracle")
        return Goal("success", glyphs_beside=range(oracle, oracle + 1))


class NetHackGold(NetHackScore):
    """The reward is the change in gold carried. Only gold is picked up by itself."""

    defaults: ClassVar[Defaults] = {
        **NetHackScore.defaults,
        "options": tuple(option.replace("$?!/", "$") for option in DEFAULT_OPTIONS),
    }

    @classmethod
    def native_goal(cls) -> Goal:
        return Goal("gold")


class NetHackEat(NetHackScore):
    """The reward is any rise in nutrition."""

    @classmethod
    def native_goal(cls) -> Goal:
        return Goal("nutrition")


class NetHackScout(NetHackScore):
    """The reward is the number of squares newly shown."""

    @classmethod
    def native_goal(cls) -> Goal:
        return Goal("exploration")


class NetHackChallenge(NetHackScore):
    """The 2021 challenge: a random character, 121 actions, and every prompt left to the agent."""

    defaults: ClassVar[Defaults] = {
        "actions": ACTIONS,
        "character": "@",
        "allow_all_yn_questions": True,
        "allow_all_modes": True,
        "no_progress_timeout": 10_000,
        "observation_keys": (*(k for k in DEFAULT_KEYS if k != "screen_descriptions"), "misc"),
    }


for _task in (NetHackScore, *NetHackScore.__subclasses__()):
    if _task.__module__ == __name__:
        _task.__module__ = "nlectl.envs"  # pickles then name it by its public name
