"""Runs the policy in a vector environment, and collects batches of unrolls (rollouts)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from nlectl.agent.learning import Episodes, sample
from nlectl.agent.log import Episode
from nlectl.agent.model import Frames, Network


class Unroll(NamedTuple):
    """Indexed by time, then by game. The first three fields have one extra, final step."""

    glyphs: Tensor
    blstats: Tensor
    is_first: Tensor
    actions: Tensor
    #: The behaviour policy's log probability of each action taken.
    log_probabilities: Tensor
    rewards: Tensor
    #: The LSTM's state before the first step.
    lstm_state: Tensor


@dataclass
class Actors:
    #: Its autoreset mode must be SAME_STEP.
    envs: VectorEnv[Any, Any, Any]
    network: Network
    on_episode: Callable[[Episode], None]
    should_stop: Callable[[], bool]

    def batches(self, seed: int, length: int, size: int) -> Iterator[Unroll]:
        """Unrolls are queued, so some come from an older policy. V-trace corrects for that."""
        queue: list[list[Tensor]] = []
        for unroll in self._unrolls(seed, length):
            queue += map(list, zip(*(part.unbind(1) for part in unroll), strict=True))
            while len(queue) >= size and not self.should_stop():
                batch, queue = queue[:size], queue[size:]
                yield Unroll(*(torch.stack(parts, 1) for parts in zip(*batch, strict=True)))

    def _unrolls(self, seed: int, length: int) -> Iterator[Unroll]:
        games, device = self.envs.num_envs, self.network.embedding.device
        lstm_state, episodes = self.network.initial_state(games), Episodes(games, self.on_episode)
        observed = [as_frames(self.envs.reset(seed=seed)[0], np.ones(games, bool), device)]
        while True:
            observed, first_state, steps = observed[-1:], lstm_state, []
            for _ in range(length):
                if self.should_stop():
                    return
                with torch.no_grad():
                    (policy,), _, lstm_state = self.network(observed[-1], lstm_state)
                actions = sample(policy)
                observation, rewards, ended = episodes.step(self.envs, actions[:, 0].cpu().numpy())
                observed.append(as_frames(observation, ended, device))
                step_rewards = torch.tensor(rewards, dtype=torch.float32, device=device)
                steps.append((actions[:, 0], policy.gather(1, actions)[:, 0], step_rewards))
            frames = [torch.cat(parts) for parts in zip(*observed, strict=True)]
            played = [torch.stack(parts) for parts in zip(*steps, strict=True)]
            yield Unroll._make([*frames, *played, first_state[None]])


def as_frames(observation: dict[str, Any], is_first: Any, device: torch.device) -> Frames:
    """Copies one step's batched observation, and adds a time dimension."""
    arrays = observation["glyphs"], observation["blstats"], is_first
    return Frames(*(torch.tensor(array, device=device)[None] for array in arrays))
