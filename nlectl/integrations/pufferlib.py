"""The native vector environment as one native `PufferEnv`, with an agent for each game."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import pufferlib
from gymnasium.vector import VectorEnv
from pufferlib import emulation

from nlectl.core.seeding import check_seed
from nlectl.integrations.episodes import Episodes

__all__ = ["PufferEnv"]


class PufferEnv(pufferlib.PufferEnv):
    """An agent's observation is packed into one row, as PufferLib packs a plain environment's.

    PufferLib's backends give `buf` and `seed`. The seed is that of a first reset that has none.
    """

    def __init__(
        self, envs: VectorEnv[Any, Any, Any], buf: Any = None, seed: int | None = None
    ) -> None:
        self._episodes, self._first_seed = Episodes(envs), seed
        #: The vector environment, for its snapshots, starts and levels.
        self.envs = envs
        #: Where PufferLib's models look for the space that was packed.
        self.env = SimpleNamespace(observation_space=envs.single_observation_space)
        packed = emulation.emulate_observation_space(envs.single_observation_space)
        self.single_observation_space, self._layout = packed
        self.single_action_space, self.num_agents = envs.single_action_space, envs.num_envs
        self.agents_per_batch, self.render_mode = envs.num_envs, envs.render_mode
        super().__init__(buf)
        self._rows = self.observations
        if self._layout.names:
            self._rows = self.observations.view(self._layout)[:, 0]

    @property
    def emulated(self) -> dict[str, Any]:
        """For `pufferlib.pytorch.nativize_dtype`."""
        dtype = self.single_observation_space.dtype
        return {"observation_dtype": dtype, "emulated_observation_dtype": self._layout}

    def reset(self, seed: int | None = None) -> tuple[Any, list[dict[str, Any]]]:
        """Game `i` gets `seed * num_agents + i`, as PufferLib's workers get consecutive seeds."""
        seed, self._first_seed = self._first_seed if seed is None else seed, None
        first = None if seed is None else check_seed(seed) * self.num_agents
        observations, _ = self._episodes.reset(np.ones(self.num_agents, bool), first)
        emulation.emulate(self._rows, observations)
        self.rewards[:], self.terminals[:], self.truncations[:] = 0, False, False
        return self.observations, []

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, list[dict[str, Any]]]:
        """There is an info for each episode that has ended."""
        step = self._episodes.step(actions)
        emulation.emulate(self._rows, step.observations)
        self.rewards[:] = step.rewards
        self.terminals[:], self.truncations[:] = step.terminated, step.truncated
        infos = [
            {
                "episode_return": ending.total_reward,
                "episode_length": ending.length,
                "success": float(ending.is_success),
                **{name: step.info[name].item(index) for name in ("score", "depth", "turns")},
            }
            for index, ending in step.endings.items()
        ]
        return self.observations, self.rewards, self.terminals, self.truncations, infos

    def render(self) -> Any:
        return self._episodes.native.members[0].render()

    def close(self) -> None:
        self.envs.close()
