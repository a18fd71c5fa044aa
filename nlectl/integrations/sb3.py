"""The native vector environment as a `VecEnv` of Stable-Baselines3."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.preprocessing import is_image_space

from nlectl.integrations.episodes import Episodes

__all__ = ["VecEnv"]

_PICTURES = ("pixel", "pixel_crop")


class VecEnv(vec_env.VecEnv):
    """Gives what a DummyVecEnv of plain environments would, with a Monitor around each."""

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        self._episodes = Episodes(envs)
        #: The vector environment, for its snapshots, starts and levels.
        self.envs = envs
        self._started = time.time()
        space = _without_false_images(envs.single_observation_space)
        super().__init__(envs.num_envs, space, envs.single_action_space)

    def reset(self) -> Any:
        everyone = np.arange(self.num_envs)
        are_alike = all(options == self._options[0] for options in self._options)
        for index in everyone[:1] if are_alike else everyone:
            mask = (everyone == index) | are_alike
            observations, info = self._episodes.reset(mask, self._seeds, **self._options[index])
            self._note_resets(info, np.flatnonzero(mask).tolist())
        self._reset_seeds()
        self._reset_options()
        return _own(observations)

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        step = self._episodes.step(self._actions)
        infos = _split(step.info, range(self.num_envs))
        self._note_resets(step.reset_info, list(step.endings))
        for info, is_cut in zip(infos, (step.truncated & ~step.terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = is_cut
        seconds = round(time.time() - self._started, 6)
        for index, ending in step.endings.items():
            infos[index] |= {
                "terminal_observation": ending.observation,
                "episode": {"r": round(ending.total_reward, 6), "l": ending.length, "t": seconds},
                "is_success": ending.is_success,
            }
        dones = step.terminated | step.truncated
        return _own(step.observations), step.rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Any:
        return self.envs.render()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(member, attr_name) for member in self._members(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        chosen = list(self._get_indices(indices))
        self._episodes.native.set_attr(attr_name, [value] * len(chosen), chosen)

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any
    ) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        """`evaluate_policy` asks this before it trusts `info["episode"]`."""
        return [wrapper_class is Monitor for _ in self._members(indices)]

    def _note_resets(self, info: dict[str, Any], indices: list[int]) -> None:
        for index, own in zip(indices, _split(info, indices), strict=True):
            self.reset_infos[index] = own

    def _members(self, indices: Any) -> list[Any]:
        return [self._episodes.native.members[index] for index in self._get_indices(indices)]


def _without_false_images(space: Any) -> Any:
    """SB3 takes any three axes of bytes for an image, and its CNN fails on one as small as a crop.

    Bytes also lie in a space of wider integers, which it flattens.
    """
    if not isinstance(space, spaces.Dict):
        return space
    return spaces.Dict(
        {
            key: spaces.Box(0, 255, box.shape, np.int16)
            if is_image_space(box) and key not in _PICTURES
            else box
            for key, box in space.items()
        }
    )


def _own(observations: Any) -> Any:
    """SB3 stores an observation after the next step, which overwrites those of `copy=False`."""
    if isinstance(observations, dict):
        return {key: _own(rows) for key, rows in observations.items()}
    return np.require(observations, requirements="W")


def _split(info: dict[str, Any], indices: Sequence[int]) -> list[dict[str, Any]]:
    """These environments' parts of a vector's `info`. DictInfoToList takes far longer."""
    infos: list[dict[str, Any]] = [{} for _ in indices]
    for key, column in info.items():
        if f"_{key}" in info and isinstance(column, np.ndarray):
            values, mask = column.tolist(), info[f"_{key}"].tolist()
            for index, own in zip(indices, infos, strict=True):
                if mask[index]:
                    own[key] = values[index]
    return infos
