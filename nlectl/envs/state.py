"""Snapshots of environments, and of the counts in their wrappers."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import gymnasium
from gymnasium import wrappers

from nlectl.batch.slot_state import EpisodeState
from nlectl.errors import SettingsError

#: The wrappers whose state belongs to the episode, and where each keeps it.
_COUNTS = {
    wrappers.TimeLimit: ("_elapsed_steps",),
    wrappers.OrderEnforcing: ("_has_reset",),
    wrappers.Autoreset: ("autoreset",),
    wrappers.RecordEpisodeStatistics: ("episode_returns", "episode_lengths"),
}


@dataclass(frozen=True)
class EnvSnapshot:
    """An environment at one moment. It pickles, and any number of restores may use it."""

    __module__ = "nlectl.envs"  # pickles then name it by its public name

    episode: EpisodeState
    task: str
    memory: dict[str, Any] | None = None
    wrapper_counts: dict[str, Any] = field(default_factory=dict)


def check_snapshot(state: Any, task: str) -> EnvSnapshot:
    if not isinstance(state, EnvSnapshot):
        raise SettingsError(f"restore takes an environment's snapshot, not {state!r:.60}")
    if state.task != task:
        raise SettingsError(f"the snapshot is of {state.task}, and this is {task}")
    return state


def snapshot(env: Any) -> EnvSnapshot:
    """The state of an environment, with the counts in its wrappers, such as the step limit's."""
    counts = {name: getattr(wrapper, name) for wrapper, name in _counts(env)}
    state: EnvSnapshot = _ours(env).snapshot()
    return dataclasses.replace(state, wrapper_counts=counts)


def restore(env: Any, state: EnvSnapshot) -> Any:
    """Go back to a snapshot. Returns the observation, as the observation wrappers show it."""
    observation = _ours(env).restore(state)
    # A snapshot from an environment with fewer wrappers still knows how far its episode is.
    steps = state.episode.steps
    counts = {"_elapsed_steps": steps, "_has_reset": True, **state.wrapper_counts}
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
