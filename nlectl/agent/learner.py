"""The learner of nle's agent: one update of the network from one batch, with V-trace."""

from collections.abc import Callable, Iterator
from typing import Any

import torch

from nlectl.agent.actors import Actors, Unroll
from nlectl.agent.learning import BaseLearner, Losses
from nlectl.agent.log import Episode
from nlectl.agent.model import Frames, Network
from nlectl.agent.settings import Settings
from nlectl.agent.vtrace import vtrace


class Learner(BaseLearner[Network, Unroll]):
    def __init__(self, network: Network, settings: Settings, steps: int = 0) -> None:
        optimizer = torch.optim.RMSprop(
            network.parameters(),
            alpha=settings.alpha,
            eps=settings.epsilon,
            momentum=settings.momentum,
        )
        state_names = ("square_avg", "momentum_buffer")[: 1 + bool(settings.momentum)]
        super().__init__(network, settings, steps, optimizer, state_names)

    def batches(
        self,
        envs: Any,
        seed: int,
        on_episode: Callable[[Episode], None],
        should_stop: Callable[[], bool],
    ) -> Iterator[Unroll]:
        actors = Actors(envs, self.network, on_episode, should_stop)
        return actors.batches(seed, self.settings.unroll_length, self.settings.batch_size)

    def learn(self, batch: Unroll) -> Losses:
        settings = self.settings
        frames = Frames(batch.glyphs, batch.blstats, batch.is_first)
        policy, values, _ = self.network(frames, batch.lstm_state[0])
        policy = policy[:-1]
        taken = policy.gather(2, batch.actions[..., None])[..., 0]
        targets, advantages = vtrace(
            taken - batch.log_probabilities,
            batch.rewards if settings.reward_clipping == "none" else batch.rewards.clamp(-1, 1),
            settings.discounting * ~batch.is_first[1:],
            values,
        )
        losses = torch.stack(
            [
                -(taken * advantages).sum(),
                settings.baseline_cost * (targets - values[:-1]).square().sum() / 2,
                settings.entropy_cost * (policy.exp() * policy).sum(),
            ]
        )
        for state in self.optimizer.state.values():
            state["square_avg"].clamp_(min=1e-30)  # most are 0, and sqrt(0) is slow on a CPU
        self.descend(losses.sum())
        self.steps += batch.rewards.numel()
        return Losses(*losses.tolist())
