"""Finds the wrappers that count an environment's steps, for `reward_lose`, recordings and `send`.

`gymnasium.make` gives the limit to a TimeLimit alone, and leaves it out of the environment's
`spec`. A wrapper of ours, registered with the id, would make `gymnasium.make_vec` refuse the
native vector environment. So only the call stack leads from an environment to its limit.
"""

import inspect
import weakref
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import gymnasium
from gymnasium.wrappers import RecordEpisodeStatistics, TimeLimit

Env = gymnasium.Env[Any, Any]
_COUNTING = (TimeLimit, RecordEpisodeStatistics)


def _callers(env: Env) -> list[Any]:
    """The counting wrappers that are resetting or stepping `env` now, from the innermost."""
    found, frame = {}, inspect.currentframe()
    while frame := frame and frame.f_back:
        caller = frame.f_code.co_name in ("reset", "step") and frame.f_locals.get("self")
        if isinstance(caller, _COUNTING) and caller.unwrapped is env:
            found[id(caller)] = caller
    return list(found.values())


class CountingWrappers:
    """Those that were last seen around an environment."""

    def __init__(self, limit: int = 0) -> None:
        #: Of the TimeLimit directly around it, or 0. A copy knows only this, until it sees its own.
        self.limit = limit
        self._seen: list[weakref.ref[Any]] = []
        self.has_looked = self.has_outer_limit = False

    def look(self, env: Env, steps: int) -> None:
        self.has_looked = True
        callers, seen = _callers(env), [reference() for reference in self._seen]
        if any(caller not in seen for caller in callers):  # a `send` may be within only some
            is_copy = self.limit and not self._seen
            self.remember(env, callers)
            if is_copy and self.limit:  # which may have missed some of `send`'s steps
                callers[0]._elapsed_steps = max(callers[0]._elapsed_steps or 0, steps)  # noqa: SLF001

    def remember(self, env: Env, wrappers: Iterable[Any]) -> None:
        counting = [each for each in wrappers if isinstance(each, _COUNTING)]
        limits = [each for each in counting if isinstance(each, TimeLimit)]
        self._seen = list(map(weakref.ref, counting))
        self.limit = next((each._max_episode_steps for each in limits if each.env is env), 0)  # noqa: SLF001 (`spec` may be None)
        #: A wrapper within such a one may repeat actions, so it must be asked again at each step.
        self.has_outer_limit = len(limits) > bool(self.limit)

    def last_step(self, env: Env, steps: int) -> int:
        """As far as can be told once the environment has played so many. 0 if there is no limit."""
        ends = [self.limit] if self.limit else []
        for reference in self._seen:
            if isinstance(outer := reference(), TimeLimit) and outer.env is not env:
                left = outer._max_episode_steps - (outer._elapsed_steps or 0)  # noqa: SLF001
                ends.append(steps + max(left, 1))
        return min(ends, default=0)

    def count(self, env: Env, result: tuple[Any, ...], steps: int) -> tuple[Any, ...]:
        """Passes the result of a step through each wrapper that the step went around."""
        if self.limit and not self._seen:
            self.has_looked = False
            return *result[:3], result[3] or steps >= self.limit, result[4]
        stepping = _callers(env)
        for wrapper in (reference() for reference in self._seen):
            if wrapper is not None and wrapper not in stepping:
                kind = next(kind for kind in _COUNTING if isinstance(wrapper, kind))
                inner, wrapper.env = wrapper.env, SimpleNamespace(step=lambda played: played)
                try:
                    result = kind.step(wrapper, result)
                finally:
                    wrapper.env = inner
        return result
