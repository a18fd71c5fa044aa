import gymnasium
import pytest
import torch
from tensordict import TensorDict
from torchrl.collectors import Collector
from torchrl.envs import GymEnv, GymWrapper, check_env_specs
from trainer_checks import (
    MIXED,
    MIXED_ARGUMENTS,
    Transition,
    assert_learnt,
    assert_plain_games,
    run_program,
)

import nlectl


def test_the_pages_program_learns():
    program = run_program("TorchRL")

    def act(observations):
        return program["policy"](TensorDict(observations, 200))["action"]

    assert_learnt(program, act)


def collect(env):
    """Each game's transitions. A seeded reset begins them, as the collector makes its own."""
    torch.manual_seed(0)
    check_env_specs(env)
    collector = Collector(env, None, frames_per_batch=120, total_frames=360, track_traj_ids=False)
    collector.set_seed(7)
    collector.reset()
    steps = torch.cat([batch.clone() for batch in collector], -1)
    collector.shutdown()
    for game in steps.reshape(-1, steps.shape[-1]):
        yield [
            Transition(
                step,
                step["action"].argmax(),
                *(step["next", key] for key in ("reward", "terminated", "truncated")),
                step["next"],
            )
            for step in game
        ]


def test_a_collector_gets_the_plain_games_from_the_vector():
    envs = gymnasium.make_vec(MIXED, 4, autoreset_mode="Disabled", **MIXED_ARGUMENTS)
    assert_plain_games(dict(enumerate(collect(GymWrapper(envs)), 7)), skipped_episodes=1)


def test_a_collector_gets_the_plain_games_from_gym_env():
    assert_plain_games(
        dict(enumerate(collect(GymEnv(MIXED, **MIXED_ARGUMENTS)), 7)), skipped_episodes=1
    )


@pytest.mark.parametrize("task", ["NetHackScore-v0", "NetHackChallenge-v0", "MiniHack-River-v0"])
def test_gym_env_takes_an_id_with_its_default_keys(task):
    env = GymEnv(f"nlectl/{task}", max_episode_steps=4)
    check_env_specs(env)
    assert env.rollout(10)["next", "truncated"].flatten().tolist() == [False] * 3 + [True]


def test_gym_env_skips_frames_and_takes_a_registered_task():
    nlectl.envs.register("Skipping-v0", nlectl.envs.NetHackScout, max_episode_steps=6)
    assert len(GymEnv("Skipping-v0", frame_skip=3).rollout(10)) == 2


def test_gym_envs_workers_find_the_id():
    env = GymEnv(f"nlectl:{MIXED}", num_workers=2, **MIXED_ARGUMENTS)
    steps = env.rollout(12, break_when_any_done=False)
    env.close()
    assert (steps["next", "done"].sum((1, 2)) >= 2).tolist() == [True, True]
