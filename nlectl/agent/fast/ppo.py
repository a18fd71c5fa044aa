"""Proximal policy optimisation (Schulman et al., 2017), with generalised advantage estimates."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nlectl.agent.fast.model import FastNetwork
from nlectl.agent.fast.senses import Percept, Senses
from nlectl.agent.learning import BaseLearner, Episodes, Losses, sample
from nlectl.agent.log import Episode
from nlectl.agent.settings import Settings

CLIP = 0.2
LAMBDA = 0.9
EPOCHS = 2
#: Advantages are divided by at least this. Before the first success, a task's small penalties would
#: otherwise be magnified until the agent gave up the very actions that it needs.
LEAST_SPREAD = 0.1
#: The first weight of the log barrier. Unlike entropy, it still pulls up an action that has become
#: very unlikely, so the agent can learn to fight after it has learned to flee.
BARRIER = 0.02
#: Rewards in training: for each square that is seen for the first time, and for gaining experience.
#: They fade to 0 over the run, or the agent would explore a whole room before it took the stairs.
DISCOVERY_BONUS = 0.002
EXPERIENCE_BONUS = 0.05


class Rollout(NamedTuple):
    """Each field has a row for each step of each game."""

    percept: Percept
    actions: Tensor
    log_probabilities: Tensor
    advantages: Tensor
    returns: Tensor


def shaped(rewards: NDArray[Any], senses: Senses, remaining: float) -> NDArray[Any]:
    """A root keeps a pile of gold from drowning out all else. Small penalties stay small."""
    sizes = np.abs(rewards)
    bonus = DISCOVERY_BONUS * senses.discovered + EXPERIENCE_BONUS * senses.gained_experience
    return np.asarray(np.sign(rewards) * np.minimum(sizes, np.sqrt(sizes)) + remaining * bonus)


def advantages(rewards: Tensor, discounts: Tensor, values: Tensor) -> Tensor:
    """Time is the first dimension. `values` has one entry more, for the frame after the last."""
    estimates = rewards + discounts * values[1:] - values[:-1]
    for t in reversed(range(len(rewards) - 1)):
        estimates[t] += LAMBDA * discounts[t] * estimates[t + 1]
    return estimates


class PPO(BaseLearner[FastNetwork, Rollout]):
    def __init__(self, network: FastNetwork, settings: Settings, steps: int = 0) -> None:
        optimizer = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), eps=1e-6, fused=True)
        super().__init__(network, settings, steps, optimizer, ("exp_avg", "exp_avg_sq"))

    def batches(
        self,
        envs: Any,
        seed: int,
        on_episode: Callable[[Episode], None],
        should_stop: Callable[[], bool],
    ) -> Iterator[Rollout]:
        games, length = envs.num_envs, self.settings.unroll_length
        senses, episodes = Senses(games, self.network.keys), Episodes(games, on_episode)
        percept = senses.perceive(envs.reset(seed=seed)[0], np.ones(games, bool), 0)
        seen = [part.new_empty(length, *part.shape, device=self.device) for part in percept]
        while True:
            played = []
            rewards, goes_on = np.empty((2, length, games), np.float32)
            for t in range(length):
                if should_stop():
                    return
                with torch.no_grad():
                    now = Percept(*(a[t].copy_(b) for a, b in zip(seen, percept, strict=True)))
                    policy, value = self.network(now)
                actions = sample(policy)
                played.append((actions[:, 0], policy.gather(1, actions)[:, 0], value))
                chosen = actions[:, 0].cpu().numpy()
                observation, reward, ended = episodes.step(envs, chosen)
                percept = senses.perceive(observation, ended, chosen)
                rewards[t], goes_on[t] = shaped(reward, senses, self.remaining), ~ended
            actions, taken, values = map(torch.stack, zip(*played, strict=True))
            with torch.no_grad():
                _, last = self.network(percept.to(self.device))
            estimates = advantages(
                torch.as_tensor(rewards, device=self.device),
                torch.as_tensor(self.settings.discounting * goes_on, device=self.device),
                torch.cat([values, last[None]]),
            )
            rows = (part.flatten() for part in (actions, taken, estimates, estimates + values))
            yield Rollout(Percept(*(part.flatten(0, 1) for part in seen)), *rows)

    def learn(self, batch: Rollout) -> Losses:
        count, size = len(batch.actions), self.settings.batch_size * self.settings.unroll_length
        centred = batch.advantages - batch.advantages.mean()
        spread = centred.square().mean().sqrt().clamp(min=LEAST_SPREAD)
        batch = batch._replace(advantages=centred / spread)
        totals = torch.zeros(3, device=self.device)
        for _ in range(EPOCHS):
            for rows in torch.split(torch.randperm(count, device=self.device), size):
                losses = self._losses(batch, rows)
                self.descend(losses.sum())
                totals += losses.detach() * len(rows)
        # The averages of a rare message decay towards subnormal numbers, which are slow on a CPU.
        for state in self.optimizer.state.values():
            for average in state.values():
                average.masked_fill_(average.abs() < 1e-30, 0)
        self.steps += count
        return Losses(*(totals / (EPOCHS * count)).tolist())

    def _losses(self, batch: Rollout, rows: Tensor) -> Tensor:
        policy, values = self.network(Percept(*(p.index_select(0, rows) for p in batch.percept)))
        taken = policy.gather(1, batch.actions[rows, None])[:, 0]
        ratios, gains = (taken - batch.log_probabilities[rows]).exp(), batch.advantages[rows]
        entropy = -(policy.exp() * policy).sum(1).mean()
        return torch.stack(
            [
                -torch.minimum(ratios * gains, ratios.clamp(1 - CLIP, 1 + CLIP) * gains).mean(),
                self.settings.baseline_cost * (batch.returns[rows] - values).square().mean() / 2,
                -self.settings.entropy_cost * entropy - BARRIER * self.remaining * policy.mean(),
            ]
        )
