"""A depth curriculum: a deeper start is added whenever the agent explores the deepest well enough.

It needs PyTorch, and takes its PPO from ppo.py.

    python docs/examples/curriculum.py --deepest 10 --goal 30 --steps 500000
"""

import argparse
from collections import deque

import numpy as np
import torch
from gymnasium.wrappers.vector import TransformReward
from ppo import Agent, make_envs, train

import nlectl

MOVES = tuple(nlectl.actions.CompassDirection)
SQUARES_PER_REWARD = 20
#: How many episodes from the deepest start are averaged.
WINDOW = 64


def starts_down_to(deepest: int) -> list[nlectl.Start]:
    """A hero who got there alone would have gained experience on the way."""
    return [nlectl.Start(depth, experience_level=min(depth, 30)) for depth in range(1, deepest + 1)]


def main(arguments: list[str] | None = None) -> list[dict[str, float]]:
    """Returns every episode's last info and return."""
    parser = argparse.ArgumentParser(description="A depth curriculum.")
    parser.add_argument("--deepest", type=int, default=10)
    parser.add_argument("--goal", type=float, default=30, help="new map squares in an episode")
    parser.add_argument("--steps", type=int, default=500_000)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args(arguments)
    torch.set_num_threads(1)
    torch.manual_seed(flags.seed)

    depth, recent, history = 1, deque[float](maxlen=WINDOW), []
    envs = make_envs(
        "NetHackScout-v0", 64, actions=MOVES, max_episode_steps=48, starts=starts_down_to(depth)
    )
    scaled = TransformReward(envs, lambda squares: squares / SQUARES_PER_REWARD)
    for episodes in train(Agent(envs), scaled, flags.steps, flags.seed):
        history += episodes
        recent.extend(e["return"] * SQUARES_PER_REWARD for e in episodes if e["start"] == depth - 1)
        if len(recent) == WINDOW and np.mean(recent) >= flags.goal:
            print(f"level {depth}: {np.mean(recent):.0f} squares, after {len(history)} episodes")
            if depth == flags.deepest:
                break
            depth += 1
            recent.clear()
            # Half of the episodes begin on the new level, and the others keep the old ones in mind.
            envs.set_starts(starts_down_to(depth), weights=[1] * (depth - 1) + [depth - 1])
    envs.close()
    return history


if __name__ == "__main__":
    main()
