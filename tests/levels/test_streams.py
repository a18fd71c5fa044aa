"""Levels that change from one episode to the next."""

import copy
import gc
import itertools
import pickle
import tracemalloc

import cloudpickle
import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from rooms import NAVIGATION, room

import nlectl

WIDTHS = [2, 3, 4, 5, 6]


def corridor(length):
    level = room(length, 1)
    level.add_stair_down((length - 1, 0))
    return level


LEVELS = [corridor(width) for width in WIDTHS]


def any_corridor(rng):
    return corridor(int(rng.integers(2, 7)))


def width(observation):
    """Of the corridor, or of each of a vector's."""
    return np.isin(observation["chars"], list(b"@.<>")).sum(axis=(-1, -2)).tolist()


def make(levels, **arguments):
    return gymnasium.make(NAVIGATION, des_file=levels, **arguments)


def make_vec(count, levels, **arguments):
    return gymnasium.make_vec(NAVIGATION, count, des_file=levels, **arguments)


def test_the_seed_draws_from_a_list_and_info_says_which():
    env, drawn = make(LEVELS), []
    for seed in [*range(40), *range(40)]:
        observation, info = env.reset(seed=seed)
        assert width(observation) == WIDTHS[info["level"]]
        assert env.step("west")[4]["level"] == info["level"]
        drawn.append(info["level"])
    assert drawn[:40] == drawn[40:]
    assert set(drawn) == set(range(5))


def test_a_function_gets_a_generator_with_the_episodes_seed():
    env = make(any_corridor)
    for seed in (0, None, None, None, 7):
        observation, info = env.reset(seed=seed)
        alone = make(any_corridor(np.random.default_rng(info["seed"])))
        assert data_equivalence((observation, info), alone.reset(seed=info["seed"]))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("levels", [LEVELS, any_corridor], ids=["list", "function"])
def test_a_vector_draws_as_plain_environments_do(mode, levels):
    native = make_vec(4, levels, autoreset_mode=mode)
    plain = make_vec(4, levels, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode})
    assert data_equivalence(native.reset(seed=3)[0], dict(plain.reset(seed=3)[0]))
    seen = set()
    for _ in range(30):
        (ours, *_, info), (theirs, *_, their_info) = (e.step([1] * 4) for e in (native, plain))
        assert data_equivalence(ours, dict(theirs))
        assert np.array_equal(info.get("level"), their_info.get("level"))
        seen.update(width(ours))
    assert seen == set(WIDTHS)


def test_a_vectors_update_takes_one_entry_for_each_environment():
    envs = make_vec(4, LEVELS[0])
    envs.update(LEVELS[1:])
    assert width(envs.reset(seed=0)[0]) == WIDTHS[1:]
    envs.update([LEVELS[0], LEVELS[1]], envs=[3, 2])
    assert width(envs.reset()[0]) == [3, 4, 3, 2]
    with pytest.raises(nlectl.LevelError, match="5 levels for 4 environments"):
        envs.update(LEVELS)
    with pytest.raises(nlectl.LevelError, match="syntax error"):
        envs.update([*LEVELS[:3], "MAZE:"])
    assert width(envs.reset()[0]) == [3, 4, 3, 2]

    envs.update([LEVELS, LEVELS, lambda rng: corridor(9), corridor(8)])
    observation, info = envs.reset()
    assert width(observation) == [*(WIDTHS[i] for i in info["level"][:2]), 9, 8]
    assert info["level"][2:].tolist() == [-1, -1]


def test_a_plain_update_takes_what_des_file_takes():
    env = make(LEVELS[0])
    env.unwrapped.update(LEVELS[3:])
    assert {width(env.reset(seed=seed)[0]) for seed in range(12)} == {5, 6}
    env.unwrapped.update(lambda rng: corridor(9))
    assert width(env.reset()[0]) == 9
    env.unwrapped.update(LEVELS[0])
    assert width(env.reset()[0]) == 2


def test_a_vector_reads_its_list_once():
    class Counted:
        reads = 0

        def get_des(self):
            self.reads += 1
            return LEVELS[0].get_des()

    level = Counted()
    envs = make_vec(8, [level])
    envs.update([[level]] * 8)
    assert level.reads == 2


@pytest.mark.parametrize("levels", [LEVELS, any_corridor], ids=["list", "function"])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_draws_the_same_levels(levels, clone):
    env = make(LEVELS[0])
    env.unwrapped.update(levels)
    assert data_equivalence(clone(env).reset(seed=4), env.reset(seed=4))
    twin = clone(env)
    assert data_equivalence(twin.step("west"), env.step("west"))
    for _ in range(6):
        assert data_equivalence(twin.reset(), env.reset())


def test_a_lambda_pickles_as_any_lambda_does():
    env = make(lambda rng: corridor(int(rng.integers(2, 7))))
    env.reset(seed=0)
    with pytest.raises((pickle.PicklingError, AttributeError), match="lambda"):
        pickle.dumps(env)
    assert data_equivalence(pickle.loads(cloudpickle.dumps(env)).reset(), env.reset())
    nlectl.restore(env, pickle.loads(pickle.dumps(nlectl.snapshot(env))))


def test_a_snapshot_holds_its_own_level_and_no_list():
    env = make(LEVELS * 200)
    observation, info = env.reset(seed=2)
    stored = pickle.dumps(nlectl.snapshot(env))
    alone = make(LEVELS[info["level"] % 5])
    alone.reset(seed=2)
    assert len(stored) < len(pickle.dumps(nlectl.snapshot(alone))) + 100

    env.unwrapped.update([corridor(9)])
    env.reset()
    assert data_equivalence(nlectl.restore(env, pickle.loads(stored)), observation)
    assert env.step("west")[4]["level"] == info["level"]
    assert width(env.reset()[0]) == 9


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (lambda: "MAZE:", "syntax error"),
        (lambda: "nowhere.des", "No such file"),
        (lambda: None, "returned None"),
        (lambda: LEVELS, r"returned \["),
        (lambda: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_bad_level_leaves_a_plain_episode_running(bad, cause):
    calls = itertools.count()
    env = make(lambda rng: bad() if next(calls) == 1 else corridor(3))
    env.reset(seed=0)
    env.step("east")
    with pytest.raises(nlectl.LevelError, match=cause):
        env.reset()
    assert env.step("east")[1:3] == (1, True)
    assert width(env.reset()[0]) == 3


def often_bad(rng):
    return "MAZE:" if rng.random() < 0.3 else any_corridor(rng)


def despite_bad_levels(errors, call, *arguments):
    while True:
        try:
            return call(*arguments)
        except nlectl.LevelError as error:
            errors.append(error)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_bad_level_costs_a_vector_only_its_own_seed(mode):
    """Each environment plays what it would play alone, and no step's results are lost."""
    envs, errors = make_vec(16, often_bad, autoreset_mode=mode), []
    plain = [make(often_bad) for _ in range(16)]
    with pytest.raises(nlectl.LevelError, match="syntax error") as caught:
        envs.reset(seed=0)
    bad = []
    for seed, env in enumerate(plain):
        try:
            env.reset(seed=seed)
        except nlectl.LevelError:
            bad.append(seed)
            despite_bad_levels([], env.reset)
    assert list(caught.value.envs) == bad
    despite_bad_levels([], envs.reset)

    ended = [False] * 16
    for _ in range(20):
        observations, rewards, *_ = despite_bad_levels(errors, envs.step, [1] * 16)
        for index, env in enumerate(plain):
            reward = 0
            if not ended[index]:
                observation, reward, ended[index], *_ = env.step(1)
                resets = ended[index] and mode == "SameStep"
            else:
                resets = True
            if resets:
                observation, ended[index] = despite_bad_levels([], env.reset)[0], False
            assert rewards[index] == reward
            assert np.array_equal(observations["glyphs"][index], observation["glyphs"])
    assert len(errors) > 5


def test_a_function_is_called_once_for_each_episode():
    calls = itertools.count(2)
    envs = make_vec(3, lambda rng: None if (call := next(calls)) == 3 else corridor(call))
    with pytest.raises(nlectl.LevelError, match="returned None"):
        envs.reset()
    assert width(envs.reset()[0]) == [2, 5, 4]


def test_a_function_that_is_always_bad_stops_a_step():
    envs = make_vec(2, corridor(2), autoreset_mode="SameStep")
    envs.reset()
    envs.update(lambda rng: None)
    with pytest.raises(nlectl.LevelError, match="returned None"):
        envs.step([1, 1])


@pytest.mark.parametrize(
    ("levels", "cause"),
    [
        ([], "is empty"),
        ([*LEVELS, "MAZE:"], "It is level 5 of the list"),
        ([LEVELS], "is a file's path"),
        ([any_corridor], "is a file's path"),
        (iter(LEVELS), "Give several as a list"),
        (nlectl.LevelGenerator, "is a file's path"),
    ],
)
def test_what_is_no_list_of_levels(levels, cause):
    with pytest.raises(nlectl.LevelError, match=cause):
        make(levels)


def test_each_recording_and_reproducer_has_its_own_level(tmp_path):
    env = make(any_corridor, save_ttyrec_every=1, savedir=tmp_path)
    widths = []
    for seed in range(5):
        widths.append(width(env.reset(seed=seed)[0]))
        game = nlectl.Game.from_reproducer(env.unwrapped.reproducer(), ["chars"])
        assert width(game.observation) == widths[-1]
    env.close()
    paths = sorted(tmp_path.glob("*.json"))
    games = [nlectl.Game.from_reproducer(path, ["chars"]) for path in paths]
    assert [width(game.observation) for game in games] == widths
    assert len(set(widths)) > 2


def test_no_level_outlives_its_episode(monkeypatch):
    monkeypatch.setattr("nlectl.levels.compiler.REMEMBERED_BYTES", 0)
    env = make(lambda rng: f'{LEVELS[0].get_des()}MESSAGE: "{rng.bytes(100).hex()}"\n')
    sizes = []
    tracemalloc.start()
    for _ in range(2):
        for _ in range(150):
            env.reset()
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 150 * 100


def test_a_drawn_level_does_not_replace_that_of_the_environment_that_restores_it():
    training = gymnasium.make(NAVIGATION, des_file=[room(3, 3), room(4, 4)])
    held_out = gymnasium.make(NAVIGATION, des_file=room(7, 2))
    training.reset(seed=0)
    first = held_out.reset(seed=0)[0]["chars"]
    assert (nlectl.restore(held_out, nlectl.snapshot(training))["chars"] != first).any()
    assert (held_out.reset(seed=0)[0]["chars"] == first).all()
