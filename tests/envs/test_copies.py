"""A step fills the arrays of an observation that was let go. Nobody may be able to tell."""

import random
import weakref
from collections import deque

import gymnasium
import numpy as np
import pytest

import nlectl.envs

KEYS = ("glyphs", "blstats", "message", "chars_crop")
WAYS_TO_KEEP = {
    "dict": lambda observation: (observation, lambda kept: kept["glyphs"]),
    "array": lambda observation: (observation["blstats"], np.asarray),
    "view of a view": lambda observation: (observation["glyphs"].reshape(-1)[1:], np.asarray),
    "buffer": lambda observation: (memoryview(observation["blstats"]), np.asarray),
    "DLPack": lambda observation: (np.from_dlpack(observation["blstats"]), np.asarray),
}


@pytest.fixture(params=["one", "vector"])
def make(request):
    def make(**arguments):
        arguments |= {"observation_keys": KEYS}
        if request.param == "one":
            env = gymnasium.make("nlectl/NetHackScore-v0", **arguments)
        else:
            env = gymnasium.make_vec("nlectl/NetHackScore-v0", 20, num_threads=2, **arguments)
        env.reset(seed=3)
        env.action_space.seed(3)
        return env

    return make


def observe(env):
    return env.step(env.action_space.sample() % 8 + 1)[0]  # steps, which end no episode so soon


@pytest.mark.parametrize("way", WAYS_TO_KEEP)
@pytest.mark.parametrize("share", [0.05, 1])
def test_what_is_kept_never_changes(make, way, share):
    env, rng, kept = make(), random.Random(0), []
    for _ in range(200):
        observation = observe(env)
        if rng.random() < share:
            thing, read = WAYS_TO_KEEP[way](observation)
            kept.append((thing, read, read(thing).copy()))
    assert len({was.tobytes() for _, _, was in kept}) > 3
    assert all(np.array_equal(read(thing), was) for thing, read, was in kept)


def test_writing_to_an_observation_changes_no_later_one(make):
    env, reference = make(), make(copy=False)
    for _ in range(50):
        observation, expected = observe(env), observe(reference)
        assert list(observation) == list(KEYS)
        for key in KEYS:
            np.testing.assert_array_equal(observation[key], expected[key], strict=True)
            observation[key][...] = 7
        observation["extra"] = observation.pop("message")


@pytest.mark.parametrize(
    "change",
    [
        lambda array: setattr(array, "shape", -1),
        lambda array: setattr(array, "shape", array.shape[::-1]),
        lambda array: setattr(array, "dtype", np.uint16),
        lambda array: setattr(array.flags, "writeable", False),
    ],
    ids=["flat", "same rank", "dtype", "flags"],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_changing_an_array_itself_changes_no_later_one(make, change):
    env, reference = make(), make(copy=False)
    for _ in range(8):
        glyphs = observe(env)["glyphs"]
        np.testing.assert_array_equal(glyphs, observe(reference)["glyphs"], strict=True)
        assert glyphs.flags.writeable
        change(glyphs)
        del glyphs


def test_a_weak_reference_never_shows_a_later_observation(make):
    env = make()
    observation = observe(env)
    weak, was = weakref.ref(observation["blstats"]), observation["blstats"].copy()
    del observation
    for _ in range(8):
        observe(env)
        assert weak() is None or np.array_equal(weak(), was)


def test_arrays_are_used_again_even_after_some_were_kept(make):
    env = make()
    kept = [observe(env) for _ in range(2)]
    assert all(not each["glyphs"].flags.owndata for each in kept)
    for _ in range(250):
        observe(env)
    assert not any(observe(env)["glyphs"].flags.owndata for _ in range(4))


def test_an_array_that_will_be_filled_again_cannot_lose_its_memory(make):
    with pytest.raises(ValueError, match="own"):
        observe(make())["blstats"].resize(1, refcheck=False)


@pytest.mark.parametrize("held", [1, 4])
def test_arrays_are_used_again_while_the_last_few_are_held(make, held):
    env, kept = make(), deque(maxlen=held)
    for _ in range(500):
        kept.append(((observation := observe(env))["blstats"], observation["blstats"].copy()))
        assert all(np.array_equal(*pair) for pair in kept)
        del observation
    assert not any(array.flags.owndata for array, _ in kept)


@pytest.mark.parametrize("count", [2, 16])
def test_descriptions_are_whole_after_writes_resets_and_restores(count):
    key, rng = "screen_descriptions", np.random.default_rng(0)
    envs = nlectl.envs.NetHackVectorEnv(count, observation_keys=[key], max_episode_steps=25)
    envs.reset(seed=0)
    states = envs.snapshot()
    for number in range(60):
        if number == 40:
            envs.restore(states[::-1])
        shown = envs.step(rng.integers(1, 17, count))[0][key]
        game = envs.members[number % count].game
        replayed = nlectl.Game.from_reproducer(game.reproducer(), [key])
        assert np.array_equal(shown[number % count], replayed.observation[key])
        assert np.array_equal(shown, [each.game.observation[key] for each in envs.members])
        shown.reshape(-1)[number::997] = 7
        del shown
