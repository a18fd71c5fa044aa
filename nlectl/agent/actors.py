"""Plays many games by the network's policy, and cuts what happens into batches of unrolls."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from nlectl.agent.log import Episode
from nlectl.agent.model import Frames, Network
from nlectl.envs.info import StepStatus


class Unroll(NamedTuple):
    """Indexed by time, then by game. The first three hold the frame after the last step too."""

    glyphs: Tensor
    blstats: Tensor
    is_first: Tensor
    actions: Tensor
    #: Of the action that was taken, when it was taken.
    log_probabilities: Tensor
    rewards: Tensor
    #: Before the first step alone.
    memory: Tensor


@dataclass
class Actors:
    #: It must reset a game in the step that ends it.
    envs: VectorEnv[Any, Any, Any]
    network: Network
    on_episode: Callable[[Episode], None]
    should_stop: Callable[[], bool]

    def batches(self, seed: int, length: int, size: int) -> Iterator[Unroll]:
        """Unrolls wait their turn, so some are a few updates old. V-trace makes up for that."""
        waiting: list[list[Tensor]] = []
        for unroll in self._unrolls(seed, length):
            waiting += map(list, zip(*(part.unbind(1) for part in unroll), strict=True))
            while len(waiting) >= size and not self.should_stop():
                batch, waiting = waiting[:size], waiting[size:]
                yield Unroll(*(torch.stack(parts, 1) for parts in zip(*batch, strict=True)))

    def _unrolls(self, seed: int, length: int) -> Iterator[Unroll]:
        games, device = self.envs.num_envs, self.network.embedding.device
        memory, returns = self.network.blank_memory(games), np.zeros(games)
        seen = [as_frames(self.envs.reset(seed=seed)[0], np.ones(games, bool), device)]
        while True:
            seen, first_memory, steps = seen[-1:], memory, []
            for _ in range(length):
                if self.should_stop():
                    return
                with torch.no_grad():
                    (policy,), _, memory = self.network(seen[-1], memory)
                # As torch.multinomial draws, but a policy of nan is left for the learner to report.
                race = policy.exp() / torch.empty_like(policy).exponential_()
                actions = race.argmax(1, keepdim=True)
                observation, rewards, ended, cut, info = self.envs.step(actions[:, 0].cpu().numpy())
                returns += rewards
                for game in np.flatnonzero(ended | cut):
                    status = info["final_info"]["end_status"][game]
                    self.on_episode(
                        Episode(float(returns[game]), bool(status == StepStatus.TASK_SUCCESSFUL))
                    )
                    returns[game] = 0
                seen.append(as_frames(observation, ended | cut, device))
                paid = torch.tensor(rewards, dtype=torch.float32, device=device)
                steps.append((actions[:, 0], policy.gather(1, actions)[:, 0], paid))
            frames = [torch.cat(parts) for parts in zip(*seen, strict=True)]
            played = [torch.stack(parts) for parts in zip(*steps, strict=True)]
            yield Unroll._make([*frames, *played, first_memory[None]])


def as_frames(observation: dict[str, Any], is_first: Any, device: torch.device) -> Frames:
    """A copy of one moment of several games."""
    arrays = observation["glyphs"], observation["blstats"], is_first
    return Frames(*(torch.tensor(array, device=device)[None] for array in arrays))
