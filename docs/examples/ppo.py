"""PPO on a MiniHack task, in one file. It needs PyTorch.

python docs/examples/ppo.py --task MiniHack-Room-Random-5x5-v0 --steps 60000
"""

import argparse
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

import nlectl

HORIZON, EPOCHS, MINIBATCHES = 16, 3, 4
DISCOUNT, TRACE_DECAY, CLIP, ENTROPY_BONUS = 0.9, 0.8, 0.2, 0.01
VIEW = "chars_crop"


def make_envs(task: str, count: int, **arguments: Any) -> Any:
    """An ended episode is replaced in the same step, so every step is one to learn from."""
    fixed = {"observation_keys": [VIEW], "autoreset_mode": "SameStep", "numeric_info": True}
    return gymnasium.make_vec(f"nlectl/{task}", count, **fixed, **arguments)


class Agent(nn.Module):
    def __init__(self, envs: Any) -> None:
        super().__init__()
        squares = int(np.prod(envs.single_observation_space[VIEW].shape))
        self.body = nn.Sequential(
            nn.Embedding(256, 8), nn.Flatten(), nn.Linear(8 * squares, 64), nn.ReLU()
        )
        self.policy, self.value = nn.Linear(64, envs.single_action_space.n), nn.Linear(64, 1)

    def forward(self, views: Any) -> tuple[Categorical, Tensor]:
        hidden = self.body(torch.as_tensor(views).long())
        return Categorical(logits=self.policy(hidden)), self.value(hidden).squeeze(1)


def train(agent: Agent, envs: Any, steps: int, seed: int) -> Iterator[list[dict[str, Any]]]:
    """After each update, yields the episodes that have ended: each one's last info and return."""
    optimiser = torch.optim.Adam(agent.parameters(), 2e-3)
    views, returns = envs.reset(seed=seed)[0][VIEW], np.zeros(envs.num_envs)
    for _ in range(0, steps, HORIZON * envs.num_envs):
        rollout, episodes = [], []
        for _ in range(HORIZON):
            with torch.no_grad():
                policy, values = agent(views)
                actions = policy.sample()
                observations, rewards, terminated, truncated, info = envs.step(actions.numpy())
                returns += rewards
                # An episode that was only cut short would have gone on from its last view.
                if (cut := truncated & ~terminated).any():
                    rewards[cut] += DISCOUNT * agent(info["final_obs"][VIEW][cut])[1].numpy()
            ended = terminated | truncated
            for index in np.flatnonzero(ended):
                last = {key: column[index] for key, column in info["final_info"].items()}
                episodes.append({**last, "return": returns[index]})
            returns[ended] = 0
            step = (views, actions, policy.log_prob(actions), values, rewards.astype("f"), ended)
            rollout.append([torch.as_tensor(part) for part in step])
            views = observations[VIEW]
        columns = [torch.stack(column) for column in zip(*rollout, strict=True)]
        update(agent, optimiser, columns, agent(views)[1].detach())
        yield episodes


def update(agent: Agent, optimiser: Any, rollout: list[Tensor], next_values: Tensor) -> None:
    views, actions, log_chances, values, rewards, ended = rollout
    advantages, later = torch.zeros_like(values), torch.zeros_like(next_values)
    for time in reversed(range(HORIZON)):
        future = DISCOUNT * (next_values + TRACE_DECAY * later) * ~ended[time]
        advantages[time] = later = rewards[time] + future - values[time]
        next_values = values[time]
    targets = advantages + values
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    flat = [each.flatten(0, 1) for each in (views, actions, log_chances, advantages, targets)]
    for _ in range(EPOCHS):
        for chosen in torch.randperm(values.numel()).chunk(MINIBATCHES):
            view, action, log_chance, advantage, target = (each[chosen] for each in flat)
            policy, value = agent(view)
            ratio = (policy.log_prob(action) - log_chance).exp()
            gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            loss = (value - target) ** 2 / 2 - gain - ENTROPY_BONUS * policy.entropy()
            optimiser.zero_grad()
            loss.mean().backward()
            nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
            optimiser.step()


def main(arguments: list[str] | None = None) -> Agent:
    parser = argparse.ArgumentParser(description="PPO on a MiniHack task.")
    parser.add_argument("--task", default="MiniHack-Room-Random-5x5-v0")
    parser.add_argument("--steps", type=int, default=60_000)
    parser.add_argument("--envs", type=int, default=64)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args(arguments)
    torch.set_num_threads(1)
    torch.manual_seed(flags.seed)
    envs = make_envs(flags.task, flags.envs)
    agent = Agent(envs)
    for number, episodes in enumerate(train(agent, envs, flags.steps, flags.seed), 1):
        wins = sum(e["end_status"] == nlectl.envs.StepStatus.TASK_SUCCESSFUL for e in episodes)
        print(f"step {number * HORIZON * flags.envs}: won {wins} of {len(episodes)} episodes")
    envs.close()
    return agent


if __name__ == "__main__":
    main()
