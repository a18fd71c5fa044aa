"""What an environment needs from Gymnasium's wrappers around it: their counts, and their limit."""

import dataclasses
import inspect
from collections.abc import Iterator
from typing import Any

import gymnasium
from gymnasium import wrappers

from nlectl.core.snapshot import EnvSnapshot
from nlectl.errors import SettingsError

#: The wrappers whose state belongs to the episode, and where each keeps it.
_COUNTS = {
    wrappers.TimeLimit: ("_elapsed_steps",),
    wrappers.OrderEnforcing: ("_has_reset",),
    wrappers.Autoreset: ("autoreset",),
    wrappers.RecordEpisodeStatistics: ("episode_returns", "episode_lengths"),
}


def enclosing_step_limit(env: gymnasium.Env[Any, Any]) -> int | None:
    """The least limit of the TimeLimit wrappers that are stepping `env` now.

    `gymnasium.make` gives the limit to a TimeLimit alone, and leaves it out of the environment's
    `spec`. A wrapper of ours, registered with the id, would make `gymnasium.make_vec` refuse the
    native vector environment. So only the call stack leads from an environment to its limit.
    """
    limits, frame, code = [], inspect.currentframe(), wrappers.TimeLimit.step.__code__
    while frame := frame and frame.f_back:
        if frame.f_code is code and (wrapper := frame.f_locals["self"]).unwrapped is env:
            limits.append(wrapper._max_episode_steps)  # noqa: SLF001 (its `spec` may be None)
    return min(limits, default=None)


def snapshot(env: Any) -> EnvSnapshot:
    """The state of an environment, with the counts in its wrappers, such as the step limit's."""
    counts = {name: getattr(wrapper, name) for wrapper, name in _counts(env)}
    state: EnvSnapshot = _ours(env).snapshot()
    return dataclasses.replace(state, wrapper_counts=counts)


def restore(env: Any, state: EnvSnapshot) -> Any:
    """Go back to a snapshot. Returns the observation, as the observation wrappers show it."""
    observation = _ours(env).restore(state)
    # A snapshot from an environment with fewer wrappers still knows how far its episode is.
    counts = {"_elapsed_steps": state.steps, "_has_reset": True, **state.wrapper_counts}
    for wrapper, name in _counts(env):
        if name in counts:
            setattr(wrapper, name, counts[name])
    for wrapper in reversed(list(_wrappers(env))):
        if isinstance(wrapper, gymnasium.ObservationWrapper):
            observation = wrapper.observation(observation)
    return observation


def _ours(env: Any) -> Any:
    if not isinstance(env, gymnasium.Env) or not hasattr(env.unwrapped, "restore"):
        raise SettingsError(
            f"{env!r:.60} is not one of nlectl's plain environments",
            "A Game and a vector environment have snapshot and restore methods of their own.",
        )
    return env.unwrapped


def _wrappers(env: Any) -> Iterator[gymnasium.Wrapper[Any, Any, Any, Any]]:
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def _counts(env: Any) -> Iterator[tuple[Any, str]]:
    for wrapper in _wrappers(env):
        for kind, names in _COUNTS.items():
            if isinstance(wrapper, kind):
                yield from ((wrapper, name) for name in names)
