"""The vector's `frame_stack`, beside Gymnasium's FrameStackObservation."""

import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import FrameStackObservation
from vector_traces import assert_same, plain, sync

import nlectl

SCORE = "nlectl/NetHackScore-v0"
KEYS = ("blstats", "chars_crop", "message")
MOVES = [1, 2, 3, 4, 2, 2, 3]


def stacked(count, size, mode=AutoresetMode.NEXT_STEP, **arguments):
    wrappers = [partial(FrameStackObservation, stack_size=size)]
    return sync(SCORE, count, mode, wrappers=wrappers, **arguments)


def row(observation, index):
    return plain({key: rows[index] for key, rows in observation.items()})


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("size", "keys", "copy"), [(1, KEYS, True), (4, KEYS, False), (2, ("text", "blstats"), True)]
)
def test_it_equals_the_wrapper(mode, size, keys, copy):
    # The timeout ends the games at different steps.
    arguments = {"observation_keys": keys, "max_episode_steps": 9, "no_progress_timeout": 2}
    own = {"frame_stack": size, "autoreset_mode": mode, "messages": True, "copy": copy}
    native = gymnasium.make_vec(SCORE, 3, **own, **arguments)
    other = stacked(3, size, mode, **arguments)
    assert native.single_observation_space == other.single_observation_space
    assert native.observation_space == other.observation_space
    assert assert_same(native, other, 30)[1] > 8


def test_a_reset_of_some_leaves_the_others_frames():
    native = gymnasium.make_vec(SCORE, 3, frame_stack=3, observation_keys=KEYS)

    def play(envs):
        envs.reset(seed=0)
        for move in MOVES:
            yield plain(envs.step(np.full(3, move))[0])
            yield plain(envs.reset(options={"reset_mask": np.arange(3) == move % 3})[0])

    assert list(play(native)) == list(play(stacked(3, 3, observation_keys=KEYS)))


def test_a_snapshot_carries_its_frames_to_another_game_and_to_the_wrapper_and_back():
    envs = gymnasium.make_vec(SCORE, 2, frame_stack=4, observation_keys=KEYS)
    envs.reset(seed=0)
    shown = [row(envs.step([move, 0])[0], 0) for move in MOVES][-1]
    (state,) = pickle.loads(pickle.dumps(envs.snapshot(0)))
    future = [row(envs.step([move, 0])[0], 0) for move in MOVES[:2]]

    restored = envs.restore(state, 1)
    assert (row(restored, 0), row(restored, 1)) == (future[-1], shown)
    assert [row(envs.step([0, move])[0], 1) for move in MOVES[:2]] == future

    env = FrameStackObservation(gymnasium.make(SCORE, observation_keys=KEYS), 4)
    assert plain(nlectl.restore(env, state)) == shown
    assert plain(env.step(MOVES[0])[0]) == future[0]
    assert row(envs.restore(nlectl.snapshot(env)), 0) == future[0]


@pytest.mark.parametrize(
    "source",
    [{}, {"frame_stack": 2}, {"frame_stack": 3, "obs_crop_h": 5}],
    ids=["no stack", "another size", "another crop"],
)
def test_a_snapshot_without_such_frames_begins_a_stack(source):
    taken = gymnasium.make_vec(SCORE, 1, observation_keys=KEYS, **source)
    taken.reset(seed=0)
    for move in MOVES:
        taken.step([move])
    (state,) = taken.snapshot()
    frame = nlectl.restore(gymnasium.make(SCORE, observation_keys=KEYS), state)
    expected = plain({key: np.stack([value] * 3) for key, value in frame.items()})
    envs = gymnasium.make_vec(SCORE, 1, frame_stack=3, observation_keys=KEYS)
    assert row(envs.restore(state), 0) == expected
    env = FrameStackObservation(gymnasium.make(SCORE, observation_keys=KEYS), 3)
    assert plain(nlectl.restore(env, state)) == expected


def test_an_archive_keeps_the_frames_and_a_start_begins_anew():
    envs = gymnasium.make_vec(SCORE, 1, frame_stack=3, observation_keys=KEYS)
    envs.reset(seed=0)
    shown = [envs.step([move])[0] for move in MOVES][-1]
    archive = nlectl.Archive(memory=1 << 24)
    (archive["cell"],) = envs.snapshot()
    begun, _ = envs.reset(options={"start": archive["cell"]})
    assert (shown["blstats"][0] != shown["blstats"][0, -1]).any()
    assert (begun["blstats"][0] == shown["blstats"][0, -1]).all()
    assert plain(envs.restore(archive["cell"])) == plain(shown)


@pytest.mark.parametrize("size", [0, -1, 2.5, True, "4", 10**9])
def test_a_bad_size_is_refused(size):
    with pytest.raises(nlectl.SettingsError, match="frame_stack"):
        gymnasium.make_vec(SCORE, 2, frame_stack=size)


def test_a_plain_environment_names_the_wrapper():
    with pytest.raises(nlectl.SettingsError, match="FrameStackObservation"):
        gymnasium.make(SCORE, frame_stack=4)
