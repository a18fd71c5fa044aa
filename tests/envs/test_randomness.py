"""Copies of an environment share their future games only if it was seeded."""

import copy
import multiprocessing
import pickle
import tracemalloc

import gymnasium
import pytest
from rooms import NAVIGATION, room
from sample_tasks import next_seeds

import nlectl  # noqa: F401

SCORE = "nlectl/NetHackScore-v0"
ENVS = {
    "new": lambda: gymnasium.make(SCORE),
    "with a set of seeds": lambda: gymnasium.make(SCORE, seeds=range(1_000_000)),
    "level": lambda: gymnasium.make(NAVIGATION, des_file=room()),
    "reset without a seed": lambda: after(lambda env: env.reset()),
    "reseeded without one": lambda: after(lambda env: (env.reset(seed=1), env.unwrapped.reseed())),
}


def after(use):
    use(env := gymnasium.make(SCORE))
    return env


def in_children(method, env):
    context = multiprocessing.get_context(method)
    results = context.SimpleQueue()
    children = [context.Process(target=next_seeds, args=(env, results)) for _ in range(3)]
    for child in children:
        child.start()
    for child in children:
        child.join()
        assert child.exitcode == 0
    return [results.get() for _ in children]


COPIES = {
    "deepcopy": lambda env: [next_seeds(copy.deepcopy(env)) for _ in range(3)],
    "pickle": lambda env: [next_seeds(pickle.loads(pickle.dumps(env))) for _ in range(3)],
    "fork": lambda env: in_children("fork", env),
}
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.mark.parametrize("way", COPIES)
@pytest.mark.parametrize("name", ENVS)
def test_copies_of_an_unseeded_environment_play_other_games(name, way):
    assert len(set(COPIES[way](ENVS[name]()))) == 3


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_workers_that_are_not_forked_play_other_games(method):
    assert len(set(in_children(method, gymnasium.make(SCORE)))) == 3


def test_forks_of_an_unseeded_vector_play_other_games():
    assert len(set(in_children("fork", gymnasium.make_vec(SCORE, 2)))) == 3


@pytest.mark.parametrize("way", COPIES)
def test_copies_of_a_seeded_environment_play_the_same_games(way):
    assert len(set(COPIES[way](after(lambda env: env.reset(seed=5))))) == 1


def test_a_copy_does_not_copy_a_million_seeds():
    env = gymnasium.make(SCORE, seeds=list(range(1_000_000)), observation_keys=["blstats"])
    env.reset(seed=999_999)
    tracemalloc.start()
    twin = copy.deepcopy(env)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000
    assert next_seeds(twin) == next_seeds(env)
