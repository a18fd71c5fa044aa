"""Finds the step limit that is wrapped around an environment, for `reward_lose` and recordings."""

import inspect
import weakref
from typing import Any

import gymnasium
from gymnasium import wrappers


class EnclosingLimits:
    """The TimeLimit wrappers that are resetting or stepping `env` now.

    `gymnasium.make` gives the limit to a TimeLimit alone, and leaves it out of the environment's
    `spec`. A wrapper of ours, registered with the id, would make `gymnasium.make_vec` refuse the
    native vector environment. So only the call stack leads from an environment to its limit.
    """

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        self._innermost: list[int] = []
        #: A wrapper within these may repeat actions, so they must be asked again at each step.
        self.outer: list[weakref.ref[Any]] = []
        frame = inspect.currentframe()
        while frame := frame and frame.f_back:
            caller = frame.f_code.co_name in ("reset", "step") and frame.f_locals.get("self")
            if isinstance(caller, wrappers.TimeLimit) and caller.env is env:
                self._innermost.append(caller._max_episode_steps)  # noqa: SLF001 (`spec` may be None)
            elif isinstance(caller, wrappers.TimeLimit) and caller.unwrapped is env:
                self.outer.append(weakref.ref(caller))

    def last_step(self, steps: int) -> int:
        """As far as can be told once the environment has played so many. 0 if there is no limit."""
        left = (
            limit._max_episode_steps - (limit._elapsed_steps or 0)  # noqa: SLF001
            for reference in self.outer
            if (limit := reference())
        )
        return min((*self._innermost, *(steps + max(each, 1) for each in left)), default=0)
