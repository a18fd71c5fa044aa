"""Checks of an environment's arguments."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from nlectl.batch.rules import PENALTY_MODES, Rules
from nlectl.engine.checks import check_number
from nlectl.errors import SettingsError

#: By name, as `nlectl.envs.NetHack` takes them, with the task's defaults filled in.
Arguments = Mapping[str, Any]


def check_rules(arguments: Arguments, step_limit: Any) -> Rules:
    """`step_limit` is a vector environment's, which has no TimeLimit around it."""
    limits = [_limit("max_episode_steps", n) for n in (arguments["max_episode_steps"], step_limit)]
    return Rules(
        penalty_mode=check_choice("penalty_mode", arguments["penalty_mode"], PENALTY_MODES),
        penalty_step=check_finite("penalty_step", arguments["penalty_step"]),
        penalty_time=check_finite("penalty_time", arguments["penalty_time"]),
        allow_all_yn_questions=bool(arguments["allow_all_yn_questions"]),
        allow_all_modes=bool(arguments["allow_all_modes"]),
        max_steps=min(filter(None, limits), default=0),
        no_progress_timeout=_limit("no_progress_timeout", arguments["no_progress_timeout"]),
    )


def check_choice(name: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise SettingsError(f"unknown {name} {value!r}", f"Choose from: {', '.join(choices)}.")
    return value


def check_finite(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise SettingsError(f"{name} is a finite number, not {value!r}")
    return float(value)


def _limit(name: str, value: Any) -> int:
    """0 for no limit. nle writes its own limits as floats, such as 1e6."""
    if value is None or value in (-1, math.inf):
        return 0
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return check_number(name, whole, 1, 1 << 62)
