"""BALROG's progression measure. The expected numbers are from its published table."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

import nlectl

CHALLENGE = "nlectl/NetHackChallenge-v0"
DEPTH_2, DEPTH_10, DEPTH_12 = 0.015392269075361172, 0.12558597019922987, 0.20612854836308672
LEVEL_8, LEVEL_14 = 0.07453595273884014, 0.49403949403949404
ARGUMENTS = {"progression": True, "observation_keys": ["blstats"]}


def teleported(env, depth):
    env.unwrapped.game.teleport(depth)
    return env.step("esc")[4]


def test_it_is_off_by_default():
    assert "progression" not in gymnasium.make(CHALLENGE).reset(seed=1)[1]


@pytest.mark.parametrize(
    ("depth", "level", "expected"),
    [(1, 1, 0), (2, 1, DEPTH_2), (2, 8, LEVEL_8), (10, 8, DEPTH_10), (10, 14, LEVEL_14)],
)
def test_it_is_the_higher_of_the_depths_and_the_experience_levels(depth, level, expected):
    start = nlectl.Start(depth, experience_level=level)
    env = gymnasium.make(CHALLENGE, starts=start, **ARGUMENTS)
    assert env.reset(seed=1)[1]["progression"] == env.step("esc")[4]["progression"] == expected


def test_it_is_the_episodes_highest_through_copies_and_at_its_end(tmp_path):
    env = gymnasium.make(CHALLENGE, wizard=True, **ARGUMENTS)
    env.reset(seed=1)
    assert teleported(env, 10)["progression"] == DEPTH_10
    assert teleported(env, 2)["progression"] == DEPTH_10
    state, archive = nlectl.snapshot(env), nlectl.Archive()
    assert teleported(env, 12)["progression"] == DEPTH_12
    archive[0] = state
    archive.save(tmp_path / "archive")
    stored = nlectl.Archive.load(tmp_path / "archive")[0]
    for each in (state, pickle.loads(pickle.dumps(state)), stored):
        assert env.reset(seed=2)[1]["progression"] == 0
        nlectl.restore(env, each)
        assert env.step("esc")[4]["progression"] == DEPTH_10
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        *_, (_, _, terminated, _, info) = map(twin.step, ("quit", "y", "n"))
        assert (terminated, info["progression"]) == (True, DEPTH_10)


def test_a_snapshot_has_it_even_from_an_environment_that_did_not_show_it():
    env = gymnasium.make(CHALLENGE, wizard=True, observation_keys=["blstats"])
    env.reset(seed=1)
    teleported(env, 10), teleported(env, 2)
    showing = gymnasium.make(CHALLENGE, wizard=True, **ARGUMENTS)
    nlectl.restore(showing, nlectl.snapshot(env))
    assert showing.step("esc")[4]["progression"] == DEPTH_10


@pytest.mark.parametrize("kind", [{}, {"numeric_info": True}, {"vectorization_mode": "sync"}])
def test_a_vector_has_it_for_each_game(kind):
    starts = [nlectl.Start(2), nlectl.Start(10)]
    envs = gymnasium.make_vec(CHALLENGE, 6, starts=starts, **kind, **ARGUMENTS)
    first = envs.reset(seed=0)[1]
    expected = np.array([DEPTH_2, DEPTH_10])[first["start"]].tolist()
    assert len(set(expected)) == 2
    assert envs.step(["esc"] * 6)[4]["progression"].tolist() == expected
    envs.reset(seed=50)
    assert first["progression"].tolist() == expected


def test_on_a_custom_level_it_is_1_for_success():
    envs = gymnasium.make_vec(
        "nlectl/MiniHack-Room-5x5-v0", 1, autoreset_mode="SameStep", progression=True
    )
    envs.reset(seed=0)
    infos = [envs.step(["southeast"])[4] for _ in range(4)]
    assert [info["progression"][0] for info in infos] == [0] * 4
    assert infos[-1]["final_info"]["progression"][0] == 1
