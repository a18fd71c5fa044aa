"""Snapshots of an environment together with the wrappers around it."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.vector.utils import concatenate, create_empty_array
from gymnasium.wrappers.utils import create_zero_array

from nlectl.core.snapshot import EnvSnapshot
from nlectl.envs.frame_stack import STACKING_WRAPPER, is_stack_of
from nlectl.errors import SettingsError


def _show(wrapper: Any, observation: Any, steps: int) -> Any:
    is_shown_anew = isinstance(wrapper, gymnasium.ObservationWrapper)
    return wrapper.observation(observation) if is_shown_anew else observation


def _show_stack(wrapper: Any, observation: Any, steps: int) -> Any:
    space = wrapper.env.observation_space
    stack: Any = create_empty_array(space, wrapper.stack_size)
    return concatenate(space, wrapper.obs_queue, stack)


def _new_stack(wrapper: Any, observation: Any, steps: int) -> dict[str, Any]:
    padding = observation if wrapper.padding_type == "reset" else wrapper.padding_value
    frames = wrapper.obs_queue.copy()
    frames.extend([padding] * (wrapper.stack_size - 1) + [observation])
    return {"obs_queue": frames, "padding_value": padding}


def _fits_stack(wrapper: Any, state: dict[str, Any], observation: Any) -> bool:
    return is_stack_of(state["obs_queue"], observation, wrapper.stack_size)


def _new_delay(wrapper: Any, observation: Any, steps: int) -> dict[str, Any]:
    return {"observation_queue": type(wrapper.observation_queue)([observation][: wrapper.delay])}


def _show_delayed(wrapper: Any, observation: Any, steps: int) -> Any:
    """It no longer has the frame that it showed, so this is what it shows before it has one."""
    return create_zero_array(wrapper.observation_space) if wrapper.delay else observation


def _show_normalised(wrapper: Any, observation: Any, steps: int) -> Any:
    was_updating, wrapper.update_running_mean = wrapper.update_running_mean, False
    shown = wrapper.observation(observation)
    wrapper.update_running_mean = was_updating
    return shown


def _show_maximum(wrapper: Any, observation: Any, steps: int) -> Any:
    return np.max(wrapper._obs_buffer, axis=0) if steps else observation  # noqa: SLF001


@dataclasses.dataclass(frozen=True)
class _Kind:
    """One of Gymnasium's wrappers. Each function gets it, its inner observation and the steps."""

    attributes: str
    #: Its state, where the snapshot was taken without such a wrapper.
    start: Callable[[Any, Any, int], dict[str, Any]] = lambda *_: {}
    #: Its observation, with no change to its state.
    show: Callable[[Any, Any, int], Any] = _show
    #: Whether it can take a saved state, given its inner observation. If not, it starts afresh.
    fits: Callable[[Any, dict[str, Any], Any], bool] = lambda *_: True


_KINDS = {
    "TimeLimit": _Kind("_elapsed_steps", lambda _, __, steps: {"_elapsed_steps": steps}),
    "OrderEnforcing": _Kind("_has_reset", lambda *_: {"_has_reset": True}),
    "Autoreset": _Kind("autoreset", lambda *_: {"autoreset": False}),
    "RecordEpisodeStatistics": _Kind(
        "episode_returns episode_lengths", lambda *_: {"episode_returns": 0.0, "episode_lengths": 0}
    ),
    "RenderCollection": _Kind("frame_list", lambda *_: {"frame_list": []}),
    "TimeAwareObservation": _Kind("timesteps", lambda _, __, steps: {"timesteps": steps}),
    STACKING_WRAPPER: _Kind("obs_queue padding_value", _new_stack, _show_stack, _fits_stack),
    "DelayObservation": _Kind("observation_queue", _new_delay, _show_delayed),
    "MaxAndSkipObservation": _Kind("_obs_buffer", show=_show_maximum),
    "NormalizeObservation": _Kind("obs_rms", show=_show_normalised),
    "NormalizeReward": _Kind("return_rms discounted_reward"),
    "StickyAction": _Kind(
        "last_action is_sticky_actions num_repeats repeats_taken np_random",
        lambda *_: {"last_action": None, "is_sticky_actions": False},
    ),
}


def snapshot(env: Any) -> EnvSnapshot:
    """The state of an environment and of its wrappers, such as the step limit's count."""
    state: EnvSnapshot = _ours(env).snapshot()
    states: dict[str, list[Any]] = {}
    for wrapper, name, kind in _wrappers(env):
        if kind:
            names = [each for each in kind.attributes.split() if hasattr(wrapper, each)]
            states.setdefault(name, []).append({each: getattr(wrapper, each) for each in names})
        elif hasattr(wrapper, "snapshot_state"):
            states.setdefault(name, []).append(wrapper.snapshot_state())
    return dataclasses.replace(state, wrapper_states=deepcopy(states))


def restore(env: Any, state: EnvSnapshot) -> Any:
    """Go back to a snapshot. Returns the observation, as the wrappers show it."""
    observation = _ours(env).restore(state)
    env.unwrapped.nlectl_wrappers.remember(env.unwrapped, [each for each, *_ in _wrappers(env)])
    states, steps, seen = deepcopy(state.wrapper_states), state.steps, Counter[str]()
    for wrapper, name, kind in _wrappers(env):
        own = next(iter(states.get(name, ())[seen[name] :]), None)
        seen[name] += 1
        if kind:
            if not own or not kind.fits(wrapper, own, observation):
                own = kind.start(wrapper, observation, steps)
            for attribute, value in own.items():
                setattr(wrapper, attribute, value)
            observation = kind.show(wrapper, observation, steps)
        elif hasattr(wrapper, "restore_state"):
            observation = wrapper.restore_state(own, observation)
        else:
            observation = _show(wrapper, observation, steps)
    return observation


def _ours(env: Any) -> Any:
    if not isinstance(env, gymnasium.Env) or not hasattr(env.unwrapped, "restore"):
        raise SettingsError(
            f"{env!r:.60} is not one of nlectl's plain environments",
            "A Game and a vector environment have snapshot and restore methods of their own.",
        )
    return env.unwrapped


def _wrappers(env: Any) -> Iterator[tuple[Any, str, _Kind | None]]:
    """From the innermost outwards, each with the name that its state is kept under."""
    if isinstance(env, gymnasium.Wrapper):
        yield from _wrappers(env.env)
        names = (name for name in _KINDS if isinstance(env, getattr(wrappers, name)))
        name = "" if hasattr(env, "restore_state") else next(names, "")
        yield env, name or type(env).__name__, _KINDS.get(name)
