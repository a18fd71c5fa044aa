"""The programs of docs/examples that train, and Gymnasium's own bridge to PyTorch."""

import importlib

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import NumpyToTorch
from trainer_checks import (
    DOCS,
    MIXED,
    random_rate,
    success_rate,
)

import nlectl


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(DOCS / "examples")
    return importlib.import_module


def test_ppo_learns_to_walk_to_the_stairs(example, capsys):
    agent = example("ppo").main(["--steps", "40000"])
    assert "step 40960: won" in capsys.readouterr().out
    brief = {"observation_keys": ["chars_crop"], "max_episode_steps": 6}
    assert random_rate(MIXED, **brief) < 0.3
    assert success_rate(MIXED, lambda seen: agent(seen["chars_crop"])[0].sample(), **brief) > 0.6


def test_ppo_learns_from_the_plain_games(example, monkeypatch):
    """But for a cut episode's last reward, which also holds the value of its last view."""
    ppo, rollouts = example("ppo"), []
    monkeypatch.setattr(ppo, "update", lambda _, __, rollout, ___: rollouts.append(rollout))
    torch.manual_seed(0)
    envs = ppo.make_envs(MIXED.removeprefix("nlectl/"), 4, max_episode_steps=6)
    agent = ppo.Agent(envs)
    episodes = [each for ended in ppo.train(agent, envs, 256, seed=3) for each in ended]
    views, actions, _, _, rewards, ended = map(torch.cat, zip(*rollouts, strict=True))
    returns = []
    for game in range(4):
        env = gymnasium.make(MIXED, max_episode_steps=6)
        observation, total = env.reset(seed=3 + game)[0], 0
        for time in range(64):
            assert (views[time, game].numpy() == observation["chars_crop"]).all()
            observation, reward, terminated, truncated, _ = env.step(actions[time, game].item())
            total += reward
            if truncated and not terminated:
                reward += ppo.DISCOUNT * agent(observation["chars_crop"][None])[1].item()
            assert rewards[time, game].item() == pytest.approx(reward, abs=1e-5)
            assert ended[time, game] == (terminated or truncated)
            if terminated or truncated:
                returns.append(total)
                observation, total = env.reset()[0], 0
    assert sorted(returns) == sorted(episode["return"] for episode in episodes)
    assert {episode["end_status"] for episode in episodes} == {0, 2}


def test_the_curriculum_goes_deeper_as_it_learns(example, capsys):
    curriculum = example("curriculum")
    episodes = curriculum.main("--deepest 3 --goal 20 --steps 150000".split())
    assert [line.split(":")[0] for line in capsys.readouterr().out.splitlines()] == [
        "level 1",
        "level 2",
        "level 3",
    ]
    squares = [episode["return"] * curriculum.SQUARES_PER_REWARD for episode in episodes]
    assert np.mean(squares[-128:]) > 2 * np.mean(squares[:128])
    starts, depths = (np.array([each[key] for each in episodes]) for key in ("start", "depth"))
    assert list(dict.fromkeys(starts)) == [0, 1, 2]
    assert np.mean(depths == starts + 1) > 0.95  # a few fall through trap doors


@pytest.mark.filterwarnings("ignore::nlectl.envs.CrashWarning")
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_numpy_to_torch_survives_a_crash_and_a_death(mode):
    arguments = {"wizard": True, "autoreset_mode": mode, "numeric_info": True}
    native = gymnasium.make_vec("nlectl/NetHackChallenge-v0", 2, **arguments)
    envs, statuses = NumpyToTorch(native), set()
    envs.reset(seed=1)
    for keys in zip(b"#pa\ryss", b"#qu\ryns", strict=True):
        info = envs.step(torch.tensor([native.actions.index(key) for key in keys]))[4]
        last = info.get("final_info", info)
        assert isinstance(last["end_status"], torch.Tensor)
        statuses.update(zip(last["end_status"].tolist(), last["crashed"].tolist(), strict=True))
    assert statuses == {(0, False), (-1, True), (nlectl.envs.StepStatus.DEATH, False)}
