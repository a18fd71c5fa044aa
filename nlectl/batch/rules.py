"""A task's rules, which the library applies: `nlectl_rules`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.loader import library

PENALTY_MODES = ("constant", "linear", "square", "exp", "always")


@dataclass(frozen=True)
class Goal:
    reward: str = "score"  # or "none", "success", "gold", "nutrition", "exploration"
    on_stairs_down: bool = False
    glyphs_beside: range = range(0)
    success_reward: float = 1.0
    failure_reward: float = 0.0  # for death, and for running out of steps
    notes_place: bool = False  # whether `Episodes.places` is filled in


@dataclass(frozen=True, eq=False)
class Rules:
    goal: Goal
    penalty_mode: str
    penalty_step: float
    penalty_time: float
    allow_all_yn_questions: bool
    allow_all_modes: bool
    max_steps: int  # 0 for no limit
    no_progress_timeout: int
    seeds: NDArray[np.uint64]  # empty for any seed

    def to_native(self) -> Any:
        """It points into `seeds`, so keep these rules for as long as it is used."""
        ffi, c = library().ffi, library().c
        fields = {
            "reward": getattr(c, f"NLECTL_REWARD_{self.goal.reward.upper()}"),
            "on_stairs_down": self.goal.on_stairs_down,
            "first_glyph_beside": self.goal.glyphs_beside.start,
            "end_glyph_beside": self.goal.glyphs_beside.stop,
            "success_reward": self.goal.success_reward,
            "failure_reward": self.goal.failure_reward,
            "penalty_mode": getattr(c, f"NLECTL_PENALTY_{self.penalty_mode.upper()}"),
            "penalty_step": self.penalty_step,
            "penalty_time": self.penalty_time,
            "allow_all_yn_questions": self.allow_all_yn_questions,
            "allow_all_modes": self.allow_all_modes,
            "max_steps": self.max_steps,
            "no_progress_timeout": self.no_progress_timeout,
            "seeds": ffi.from_buffer("uint64_t[]", self.seeds),
            "seed_count": len(self.seeds),
        }
        return ffi.new("nlectl_rules *", fields)
