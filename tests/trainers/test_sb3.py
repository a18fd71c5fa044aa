import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import TransformObservation
from sample_tasks import Wanderer
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.torch_layers import NatureCNN
from stable_baselines3.common.vec_env import DummyVecEnv
from trainer_checks import (
    MIXED,
    MIXED_ARGUMENTS,
    Transition,
    assert_learnt,
    assert_plain_games,
    random_rate,
    run_program,
    success_rate,
)
from vector_traces import plain

import nlectl
from nlectl.integrations.sb3 import VecEnv

SCORE = "nlectl/NetHackScore-v0"
torch.set_num_threads(1)


def test_the_pages_program_learns():
    program = run_program("Stable-Baselines3")
    assert_learnt(program, lambda observations: program["model"].predict(observations)[0])
    assert np.mean(program["model"].ep_success_buffer) > 0.9


def test_it_learns_where_the_stairs_are_through_a_vector_wrapper():
    def stairs(observations):
        return (observations["chars_crop"] == ord(">")).astype(np.float32)

    envs = gymnasium.make_vec(MIXED, 64, **MIXED_ARGUMENTS)
    envs = TransformObservation(envs, stairs, single_observation_space=Box(0, 1, (9, 9)))
    settings = {"n_steps": 16, "batch_size": 256, "learning_rate": 3e-3, "gamma": 0.9, "seed": 0}
    model = PPO("MlpPolicy", VecEnv(envs), **settings).learn(15_000)
    assert random_rate(MIXED, **MIXED_ARGUMENTS) < 0.3
    assert success_rate(MIXED, lambda o: model.predict(stairs(o))[0], **MIXED_ARGUMENTS) > 0.8


def trace(envs, steps):
    def of(infos):
        for info in infos:
            info.get("episode", {}).pop("t", None)
            if "is_success" in info:
                assert info.pop("is_success") == (info["end_status"] == 2)
        return plain(infos)

    envs.seed(3)
    yield plain(envs.reset()), of(envs.reset_infos)
    for actions in np.random.default_rng(0).integers(envs.action_space.n, size=(steps, 3)):
        *results, infos = envs.step(actions)
        yield plain(results), results[1].dtype, of(infos), of(envs.reset_infos)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("task", "arguments", "steps", "ending"),
    [
        (MIXED, MIXED_ARGUMENTS, 60, "'end_status': 2"),
        (SCORE, {"observation_keys": ["blstats"], "character": "tou"}, 500, "'death'"),
    ],
    ids=["room", "game"],
)
def test_it_equals_a_dummy_vec_env_of_monitors(mode, task, arguments, steps, ending):
    native = gymnasium.make_vec(task, 3, autoreset_mode=mode, messages=True, **arguments)
    dummy = DummyVecEnv([lambda: Monitor(gymnasium.make(task, **arguments))] * 3)
    ours = list(trace(VecEnv(native), steps))
    assert ours == list(trace(dummy, steps))
    assert ending in str(ours)


@pytest.mark.parametrize("copy", [True, False])
def test_a_replay_buffer_holds_the_plain_games(copy):
    envs = VecEnv(gymnasium.make_vec(MIXED, 3, copy=copy, **MIXED_ARGUMENTS))
    held = (
        DQN("MultiInputPolicy", envs, buffer_size=600, learning_starts=600, seed=5)
        .learn(540)
        .replay_buffer
    )

    def transition(at):
        before, after = (
            {key: rows[at] for key, rows in side.items()}
            for side in (held.observations, held.next_observations)
        )
        is_cut = held.timeouts[at]
        return Transition(
            before, held.actions[at][0], held.rewards[at], held.dones[at] - is_cut, is_cut, after
        )

    games = {5 + game: [transition((step, game)) for step in range(180)] for game in range(3)}
    assert_plain_games(games, won_at_the_limit_is_cut=False)


@pytest.mark.parametrize(
    ("task", "arguments", "pictures"),
    [
        (SCORE, {}, []),
        (MIXED, {}, []),
        (MIXED, {"observation_keys": ["chars", "chars_crop"], "frame_stack": 4}, []),
        (MIXED, {"observation_keys": ["pixel_crop", "blstats"]}, ["pixel_crop"]),
    ],
    ids=["nle's keys", "MiniHack's keys", "a stack", "a picture"],
)
def test_the_default_policy_takes_any_keys(task, arguments, pictures):
    envs = VecEnv(gymnasium.make_vec(task, 2, max_episode_steps=3, **arguments))
    assert all(box.contains(envs.reset()[k][0]) for k, box in envs.observation_space.items())
    small = {"policy_kwargs": {"net_arch": [4], "ortho_init": False}, "n_epochs": 1}
    model = PPO("MultiInputPolicy", envs, n_steps=4, batch_size=8, **small).learn(8)
    assert all(weights.isfinite().all() for weights in model.policy.parameters())
    extractors = model.policy.features_extractor.extractors
    assert [key for key, each in extractors.items() if isinstance(each, NatureCNN)] == pictures


@pytest.mark.filterwarnings("error")
def test_a_model_is_evaluated_saved_and_loaded():
    make = partial(gymnasium.make_vec, SCORE, 2, observation_keys=["blstats"], max_episode_steps=5)
    PPO("MultiInputPolicy", VecEnv(make()), n_steps=32).save("model")
    model = PPO.load("model", VecEnv(make()))
    assert evaluate_policy(model, model.env, 4, return_episode_rewards=True)[1] == [5] * 4


def test_attributes_and_methods_are_the_members():
    envs = VecEnv(nlectl.envs.NetHackVectorEnv(3, Wanderer, render_mode="rgb_array"))
    envs.seed(4)
    envs.reset()
    envs.set_attr("target", 1, indices=[0, 2])
    assert (envs.get_attr("target"), envs.get_attr("target", 1)) == ([1, 6, 1], [6])
    assert [seeds[0] for seeds in envs.env_method("get_seeds", indices=[2, 1])] == [6, 5]
    assert (envs.has_attr("target"), envs.has_attr("colour")) == (True, False)
    assert envs.step(np.zeros(3, int))[2].tolist() == [True, False, True]
    height, width, _ = envs.get_images()[0].shape
    assert envs.render().shape == (2 * height, 2 * width, 3)
    envs.close()
    with pytest.raises(nlectl.StateError, match="closed"):
        envs.reset()


@pytest.mark.parametrize("wanted", [[False, True], [True, True]])
def test_each_game_gets_its_own_reset_options(wanted):
    envs = VecEnv(gymnasium.make_vec(SCORE, 2, wizard=True, observation_keys=["inv_strs"]))
    envs.seed(1)
    envs.set_options([{"wizkit_items": ["magic lamp"]} if each else {} for each in wanted])
    assert ["lamp" in nlectl.text(row) for row in envs.reset()["inv_strs"]] == wanted
    assert [info["seed"] for info in envs.reset_infos] == [1, 2]


def test_a_crash_cuts_one_episode_short():
    keys = {"wizard": True, "observation_keys": ["blstats"]}
    envs = VecEnv(gymnasium.make_vec("nlectl/NetHackChallenge-v0", 2, **keys))
    envs.reset()
    with pytest.warns(nlectl.envs.CrashWarning):
        *_, dones, infos = [envs.step([key, "s"]) for key in "#pa\ry"][-1]
    assert dones.tolist() == [info["TimeLimit.truncated"] for info in infos] == [True, False]
    assert infos[0]["reproducer"]["kind"] == "panic"


def test_what_it_cannot_take_is_refused():
    for envs in (gymnasium.make(SCORE), gymnasium.make_vec(SCORE, 1, "sync"), SCORE):
        with pytest.raises(nlectl.SettingsError, match="native vector"):
            VecEnv(envs)
    with pytest.raises(nlectl.SettingsError, match="text"):
        VecEnv(gymnasium.make_vec(SCORE, 1, observation_keys=["text"]))


def test_a_bare_import_loads_no_trainer():
    program = "import nlectl, sys; nlectl.integrations; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
