"""What the tests of every trainer share: its program in the docs, and plain environments' games."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np

import nlectl

DOCS = Path(__file__).parent.parent / "docs"
#: Its short episodes are won and cut short at different steps in each game.
MIXED = "nlectl/MiniHack-Room-Random-5x5-v0"
MIXED_ARGUMENTS = {"observation_keys": ["blstats", "chars_crop", "message"], "max_episode_steps": 6}


def run_program(heading):
    """The page's first block, and then the one under that heading. Returns its variables."""
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    page, variables = (DOCS / "trainers.md").read_text("utf-8"), {}
    for text in (page, page.split(f"\n## {heading}\n")[1]):
        exec(re.search(r"(?ms)^```python\n(.*?)^```", text)[1], variables)
    return variables


def success_rate(task, act, **arguments):
    """Of 200 episodes that no trainer has seen. `act` gives the actions for a batch."""
    envs = gymnasium.make_vec(task, 200, **arguments)
    observations, _ = envs.reset(seed=10**6)
    won, is_running = 0, np.ones(200, bool)
    while is_running.any():
        observations, _, terminated, truncated, info = envs.step(np.asarray(act(observations)))
        won += (is_running & (info["end_status"] == nlectl.envs.StepStatus.TASK_SUCCESSFUL)).sum()
        is_running &= ~(terminated | truncated)
    return won / 200


def random_rate(task, **arguments):
    rng = np.random.default_rng(0)
    return success_rate(task, lambda _: rng.integers(8, size=200), **arguments)


def assert_learnt(program, act):
    task, arguments = program["TASK"], program["ARGUMENTS"]
    assert random_rate(task, **arguments) < 0.1
    assert (rate := success_rate(task, act, **arguments)) > 0.9, rate


class Transition(NamedTuple):
    observation: Any
    action: Any
    reward: Any
    terminated: Any
    truncated: Any
    #: None if the trainer does not keep it.
    next_observation: Any = None


def assert_plain_games(games, skipped_episodes=0, won_at_the_limit_is_cut=True):
    """`games` maps the seed of each game's first reset to its transitions, of `MIXED`."""
    endings = set()
    for seed, transitions in games.items():
        env = gymnasium.make(MIXED, **MIXED_ARGUMENTS)
        observation, _ = env.reset(seed=seed)
        for _ in range(skipped_episodes):
            observation, _ = env.reset()
        for step in transitions:
            _assert_shows(step.observation, observation)
            observation, reward, *ending, _ = env.step(int(step.action))
            assert np.float32(float(step.reward)) == np.float32(reward)
            ending[1] &= won_at_the_limit_is_cut or not ending[0]
            assert [bool(step.terminated), bool(step.truncated)] == ending
            if step.next_observation is not None:
                _assert_shows(step.next_observation, observation)
            if any(ending):
                endings.add(tuple(ending))
                observation, _ = env.reset()
    assert endings >= {(True, False), (False, True)}


def _assert_shows(collected, observation):
    for key, expected in observation.items():
        np.testing.assert_array_equal(np.asarray(collected[key]), expected)
