"""Each test is a function that runs on a local Ray cluster, whose only network is loopback."""

from pathlib import Path

import numpy as np
import pytest
from loopback import run_with_ray
from running import path_with
from trainer_checks import (
    MIXED,
    MIXED_ARGUMENTS,
    Transition,
    assert_learnt,
    assert_plain_games,
    run_program,
)

ON_A_CLUSTER = """
import ray, runpy, sys
ray.init("local", num_cpus=2, object_store_memory=200 << 20, include_dashboard=False)
runpy.run_path(sys.argv[1])[sys.argv[2]]()
"""


def the_pages_program_learns():
    import torch

    program = run_program("RLlib")
    algorithm = program["algorithm"]
    kinds = algorithm.env_runner_group.foreach_env_runner(
        lambda runner: type(runner.env.unwrapped).__name__, local_env_runner=False
    )
    assert kinds == ["NetHackVectorEnv"]

    def act(observations):
        batch = {"obs": torch.as_tensor(observations["chars_crop"]).flatten(1).float()}
        logits = algorithm.get_module().forward_inference(batch)["action_dist_inputs"]
        return torch.distributions.Categorical(logits=logits).sample()

    assert_learnt(program, act)


def its_workers_collect_the_plain_games():
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.connectors.env_to_module import FlattenObservations

    config = PPOConfig().environment(f"nlectl:{MIXED}", env_config=MIXED_ARGUMENTS)
    config.debugging(seed=1).env_runners(
        num_env_runners=1,
        num_envs_per_env_runner=4,
        gym_env_vectorize_mode="vector_entry_point",
        env_to_module_connector=lambda env, spaces, device: FlattenObservations(),
    )
    (episodes,) = config.build_algo().env_runner_group.foreach_env_runner(
        lambda runner: runner.sample(num_episodes=60), local_env_runner=False
    )
    games = {episode.get_infos(0)["seed"]: list(transitions(episode)) for episode in episodes}
    assert len(games) == 60
    assert_plain_games(games)


def transitions(episode):
    def unflattened(time):
        stats, chars, message = np.split(episode.get_observations(time), [-81 - 256, -256])
        return {"blstats": stats, "chars_crop": chars.reshape(9, 9), "message": message}

    for time in range(len(episode)):
        is_last = time == len(episode) - 1
        yield Transition(
            unflattened(time),
            episode.get_actions(time),
            episode.get_rewards(time),
            is_last and episode.is_terminated,
            is_last and episode.is_truncated,
            unflattened(time + 1),
        )


@pytest.mark.parametrize("check", [the_pages_program_learns, its_workers_collect_the_plain_games])
def test_on_a_cluster(check):
    environment = {
        "OMP_NUM_THREADS": "1",
        "PYTHONPATH": path_with(Path(__file__).parent.parent),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, it then looks for no address
    }
    run_with_ray(ON_A_CLUSTER, __file__, check.__name__, **environment)
