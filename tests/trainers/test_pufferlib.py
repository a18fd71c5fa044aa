import signal
import threading
import warnings
from functools import partial

import gymnasium
import numpy as np
import pufferlib
import pytest
import torch
from puffer_envs import emulated, native
from trainer_checks import (
    Transition,
    assert_learnt,
    assert_plain_games,
    run_program,
)

import nlectl
from nlectl.integrations.pufferlib import PufferEnv

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def _with_a_deadline():
    """PufferLib waits for ever if a worker has died."""
    before = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("it hangs"))
    signal.alarm(400)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, before)


def unpacked(envs, rows):
    layout = pufferlib.pytorch.nativize_dtype(envs.driver_env.emulated)
    return pufferlib.pytorch.nativize_tensor(torch.tensor(rows), layout)


def play(envs, seed):
    """Each agent's transitions, and all the infos."""
    rows, infos = envs.reset(seed=seed)[0], []
    games = [[] for _ in rows]
    for actions in np.random.default_rng(0).integers(8, size=(80, len(rows)), dtype=np.int32):
        before = unpacked(envs, rows)
        rows, *results, new = envs.step(actions)
        infos += new
        for agent, game in enumerate(games):
            seen = {key: values[agent] for key, values in before.items()}
            game.append(Transition(seen, actions[agent], *(each[agent] for each in results)))
    envs.close()
    return games, infos


def test_the_pages_program_learns():
    try:
        program = run_program("PufferLib")
    finally:
        for thread in threading.enumerate():  # its monitor would outlive a failure
            getattr(thread, "stop", lambda: None)()

    def act(observations):
        logits, _ = program["policy"](torch.as_tensor(observations["chars_crop"]).flatten(1))
        return torch.distributions.Categorical(logits=logits).sample()

    assert_learnt(program, act)


@pytest.mark.parametrize(
    ("backend", "arguments"),
    [
        ("PufferEnv", {}),
        ("Serial", {"num_envs": 2}),
        ("Multiprocessing", {"num_envs": 2, "num_workers": 2, "overwork": True}),
    ],
)
def test_each_backend_gets_the_plain_games_from_the_adapter(backend, arguments):
    games, infos = play(pufferlib.vector.make(native, backend=backend, **arguments), seed=5)
    assert_plain_games(dict(enumerate(games, 5 * 3)))
    lasts = [step for game in games for step in game if step.terminated or step.truncated]
    assert len(infos) == len(lasts)
    assert sum(info["success"] for info in infos) == sum(step.terminated for step in lasts)
    assert all(info["success"] == (info["episode_return"] > 0.9) for info in infos)
    assert all(info["success"] or info["episode_length"] == 6 for info in infos)


@pytest.mark.filterwarnings("error::RuntimeWarning")  # as importing its trainer does
@pytest.mark.parametrize("backend", ["Serial", "Multiprocessing"])
def test_its_own_emulation_gets_the_plain_games(backend):
    envs = pufferlib.vector.make(emulated, backend=backend, num_envs=2, overwork=True)
    games, infos = play(envs, seed=5)
    for game in games:  # it spends a step on each reset
        resets = [i + 1 for i, step in enumerate(game) if step.terminated or step.truncated]
        game[:] = [step for i, step in enumerate(game) if i not in resets]
    assert_plain_games(dict(enumerate(games, 5)))
    assert any(info["messages"] for info in infos)


def test_the_seed_of_its_constructor_decides_the_first_reset_only():
    envs = native(seed=2)
    first, second = (envs.reset()[0].copy() for _ in range(2))
    assert (first == native().reset(seed=2)[0]).all()
    assert (first != second).any()


def test_the_default_keys_and_a_stack_are_packed_for_its_default_model():
    make = partial(gymnasium.make_vec, "nlectl/NetHackScore-v0", 2, frame_stack=2)
    envs = PufferEnv(make())
    rows, _ = envs.reset(seed=0)
    expected, _ = make().reset(seed=0)
    assert {k: v.tolist() for k, v in unpacked(envs, rows).items()} == {
        k: v.tolist() for k, v in expected.items()
    }
    logits, _ = pufferlib.models.Default(envs, hidden_size=2)(torch.as_tensor(rows))
    assert logits.shape == (2, 23)


def test_a_crash_is_no_error_under_its_trainers_warning_filter():
    envs = native(task="nlectl/NetHackChallenge-v0", wizard=True)
    envs.reset(seed=0)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        warnings.simplefilter("error", RuntimeWarning)
        truncations = [envs.step([key, "s", "s"])[3] for key in "#pa\ry"][-1]
    assert truncations.tolist() == [True, False, False]
    assert [each.category for each in said] == [nlectl.envs.CrashWarning]
