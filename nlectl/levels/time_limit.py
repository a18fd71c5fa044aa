"""Finds the step limit that is wrapped around an environment, for `reward_lose`.

`gymnasium.make` gives the limit to a TimeLimit alone: the constructor never sees it, and the
environment's `spec` has None for it. A wrapper of ours, registered with the id, would make
`gymnasium.make_vec` refuse the native vector environment. So all that leads from an environment
to its wrappers is the calls that they make.
"""

import inspect
from typing import Any

from gymnasium import Env
from gymnasium.wrappers import TimeLimit

_RESET = TimeLimit.reset.__code__


def limit_of_callers(env: Env[Any, Any]) -> int | None:
    """The least limit of the wrappers that are resetting `env` now."""
    limits, frame = [], inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code is _RESET and (wrapper := frame.f_locals["self"]).unwrapped is env:
            limits.append(wrapper._max_episode_steps)
    return min(limits, default=None)
