"""Finds the step limit that is wrapped around an environment, for `reward_lose` and recordings."""

import inspect
from typing import Any

import gymnasium
from gymnasium import wrappers


def enclosing_step_limit(env: gymnasium.Env[Any, Any]) -> int | None:
    """The least limit of the TimeLimit wrappers that are resetting or stepping `env` now.

    `gymnasium.make` gives the limit to a TimeLimit alone, and leaves it out of the environment's
    `spec`. A wrapper of ours, registered with the id, would make `gymnasium.make_vec` refuse the
    native vector environment. So only the call stack leads from an environment to its limit.
    """
    limits, frame = [], inspect.currentframe()
    while frame := frame and frame.f_back:
        caller = frame.f_code.co_name in ("reset", "step") and frame.f_locals.get("self")
        if isinstance(caller, wrappers.TimeLimit) and caller.unwrapped is env:
            limits.append(caller._max_episode_steps)  # noqa: SLF001 (its `spec` may be None)
    return min(limits, default=None)
