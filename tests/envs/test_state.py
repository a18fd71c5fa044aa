import copy
import pickle

import gymnasium
import numpy as np
import pytest
from corpus import DATA, frozen
from gymnasium import wrappers

import nlectl

SCOUT = "nlectl/NetHackScout-v0"
ACTIONS = np.random.default_rng(0).integers(23, size=400).tolist()


def played(steps=40, **arguments):
    env = gymnasium.make(SCOUT, max_episode_steps=100, penalty_mode="square", **arguments)
    env = wrappers.RecordEpisodeStatistics(env)
    env.reset(seed=4)
    for action in [*ACTIONS[:steps], 0, 0]:
        env.step(action)
    return env


def future(env):
    """To the end of this episode, and into the next."""
    steps = []
    for action in [0, *ACTIONS]:
        observation, reward, terminated, truncated, info = env.step(action)
        info.get("episode", {}).pop("t", None)
        steps.append((frozen(observation), reward, terminated, truncated, info))
        if terminated or truncated:
            return [*steps, env.reset()[1]["seed"]]
    raise AssertionError("the step limit was not reached")


def restored(env, pack=lambda state: state):
    other = played(7)
    shown = nlectl.restore(other, pack(nlectl.snapshot(env)))
    assert frozen(shown) == frozen(env.unwrapped.game.observation)
    return other


@pytest.mark.parametrize(
    "copy_of",
    [
        copy.deepcopy,
        lambda env: pickle.loads(pickle.dumps(env)),
        restored,
        lambda env: restored(env, lambda state: pickle.loads(pickle.dumps(state))),
    ],
    ids=["deepcopy", "pickle", "restore", "restore of a pickle"],
)
def test_a_copy_has_the_tasks_state_and_the_wrappers_counts(copy_of):
    env = played()
    twin = copy_of(env)
    expected = future(env)
    assert len(expected) == 100 - 42 + 1
    assert future(twin) == expected


def test_a_finished_episode_can_be_restored_and_left():
    env = gymnasium.make("nlectl/NetHackScore-v0")
    env.reset(seed=3)
    alive = nlectl.snapshot(env)
    while not (step := env.step("search"))[2]:
        pass
    dead = nlectl.snapshot(env)
    nlectl.restore(env, alive)
    env.step("search")
    assert frozen(nlectl.restore(env, dead)) == frozen(step[0])
    with pytest.raises(nlectl.StateError, match="over"):
        env.step("search")


def test_reseeding_after_a_restore_hides_the_future():
    env = played()
    state, futures = nlectl.snapshot(env), []
    for seed in (1, 2, 1):
        nlectl.restore(env, state)
        env.unwrapped.reseed(seed)
        futures.append(future(env))
    assert futures[0] == futures[2]
    assert futures[0][-2] != futures[1][-2]
    assert futures[0][-1] != futures[1][-1]


def test_restore_shows_the_observation_through_wrappers():
    env = wrappers.FilterObservation(played(), ["blstats"])
    assert list(nlectl.restore(env, nlectl.snapshot(env))) == ["blstats"]


def test_an_environment_can_be_copied_before_its_first_reset():
    env = gymnasium.make(SCOUT, seeds=[5], actions=["north", "s"])
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert twin.reset()[1]["seed"] == 5
        assert twin.unwrapped.action_names == ("north", "search")


def test_the_wrong_snapshot_is_refused():
    env = played()
    with pytest.raises(nlectl.SettingsError, match="NetHackScout"):
        nlectl.restore(gymnasium.make("nlectl/NetHackEat-v0"), nlectl.snapshot(env))
    with pytest.raises(nlectl.SettingsError, match="character"):
        nlectl.restore(gymnasium.make(SCOUT, character="val"), nlectl.snapshot(env))
    with pytest.raises(nlectl.SettingsError, match="snapshot"):
        nlectl.restore(env, env.unwrapped.game.snapshot())


def test_stored_formats_still_open():
    expected = future(played())
    other = played(7)
    nlectl.restore(other, pickle.loads((DATA / "formats/env-snapshot-1.pickle").read_bytes()))
    assert future(other) == expected
    bare = pickle.loads((DATA / "formats/env-1.pickle").read_bytes())
    assert [bare.step(action)[1] for action in [0, *ACTIONS[:30]]] == [s[1] for s in expected[:31]]


def test_a_snapshot_prints_in_a_few_lines():
    shown = repr(nlectl.snapshot(played()))
    assert "NetHackScout-v0" in shown
    assert len(shown) < 1000
