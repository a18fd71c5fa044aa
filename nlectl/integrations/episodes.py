"""What the adapters share: a step that begins new episodes at once, and counts the ended ones."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import NDArray

from nlectl.envs import NetHackVectorEnv, StepStatus
from nlectl.envs.selection import Mask
from nlectl.envs.vector_info import row_of
from nlectl.errors import SettingsError


class Ending(NamedTuple):
    observation: Any
    total_reward: float
    length: int
    is_success: bool


class Step(NamedTuple):
    #: Where an episode has ended, the first of the next one.
    observations: Any
    rewards: NDArray[np.float64]
    terminated: Mask
    truncated: Mask
    #: Of the step itself, and of the resets after it.
    info: dict[str, Any]
    reset_info: dict[str, Any]
    endings: dict[int, Ending]


class Episodes:
    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        if not isinstance(native := getattr(envs, "unwrapped", None), NetHackVectorEnv):
            raise SettingsError(
                f"{envs!r:.60} is not nlectl's native vector environment",
                "Make one with gymnasium.make_vec.",
            )
        if "text" in native.nlectl_core.observer.keys:
            hint = "Leave it out of observation_keys."
            raise SettingsError("this trainer takes only arrays, and `text` is none", hint)
        if native.autoreset_mode is AutoresetMode.SAME_STEP:  # `step` does that itself
            native.autoreset_mode = native.metadata["autoreset_mode"] = AutoresetMode.DISABLED
        self.envs, self.native = envs, native
        self._rewards, self._lengths = np.zeros(envs.num_envs), np.zeros(envs.num_envs, int)

    def reset(self, mask: Mask, seed: Any = None, **options: Any) -> tuple[Any, dict[str, Any]]:
        self._rewards[mask], self._lengths[mask] = 0, 0
        return self.envs.reset(seed=seed, options={**options, "reset_mask": mask})

    def step(self, actions: Any) -> Step:
        observations, rewards, terminated, truncated, info = self.envs.step(actions)
        self._rewards += rewards
        self._lengths += 1
        ended = terminated | truncated
        endings = {
            index: Ending(
                row_of(observations, index),
                self._rewards.item(index),
                self._lengths.item(index),
                info["end_status"].item(index) == StepStatus.TASK_SUCCESSFUL,
            )
            for index in ended.nonzero()[0].tolist()
        }
        observations, reset_info = self.reset(ended) if endings else (observations, {})
        return Step(observations, rewards, terminated, truncated, info, reset_info, endings)
