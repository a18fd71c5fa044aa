"""The rules that the library applies to an episode: `nlectl_rules`."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from nlectl import glyphs, tables
from nlectl.loader import library
from nlectl.tasks import Goal

PENALTY_MODES = ("constant", "linear", "square", "exp", "always")


@dataclass(frozen=True)
class Rules:
    penalty_mode: str
    penalty_step: float
    penalty_time: float
    allow_all_yn_questions: bool
    allow_all_modes: bool
    max_steps: int  # 0 for no limit
    no_progress_timeout: int

    def to_native(self, goal: Goal) -> Any:
        ffi, c = library().ffi, library().c
        beside, doors = glyphs_beside(goal), _closed_doors() if goal.unlocks_doors else range(0)
        fields = {
            **vars(self),
            "penalty_mode": getattr(c, f"NLECTL_PENALTY_{self.penalty_mode.upper()}"),
            "reward": getattr(c, f"NLECTL_REWARD_{goal.reward.upper()}"),
            "reward_scale": goal.reward_scale,
            "on_stairs_down": goal.on_stairs_down,
            "first_glyph_beside": beside.start,
            "end_glyph_beside": beside.stop,
            "success_reward": goal.success_reward,
            "failure_reward": goal.failure_reward,
            "first_void_step": goal.first_void_step,
            "first_door_glyph": doors.start,
            "end_door_glyph": doors.stop,
            "plays_custom_level": goal.plays_custom_level,
        }
        return ffi.new("nlectl_rules *", fields)


@cache
def _glyphs_of(name: str) -> range:
    if name == "pet":
        return range(tables.GLYPH_PET_OFF, tables.GLYPH_INVIS_OFF)
    glyph = tables.GLYPH_MON_OFF + [kind.name for kind in tables.monsters()].index(name)
    return range(glyph, glyph + 1)


@cache
def _closed_doors() -> range:
    terrain = range(tables.GLYPH_CMAP_OFF, tables.GLYPH_EXPLODE_OFF)
    first, last = (glyph for glyph in terrain if glyphs.name(glyph) == "closed door")
    return range(first, last + 1)


def glyphs_beside(goal: Goal) -> range:
    """The glyphs of which success needs one beside the hero, if it does."""
    return _glyphs_of(goal.beside) if goal.beside else range(0)
