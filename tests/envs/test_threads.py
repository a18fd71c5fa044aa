"""Misuse from two threads gives StateError, and never a signal."""

import threading
from contextlib import suppress

import gymnasium
import pytest
from rooms import NAVIGATION, room

import nlectl
from nlectl.envs import CustomTask, NetHackVectorEnv

LEVELS = [room(3, 3), room(4, 4)]


def test_a_second_thread_is_refused_while_a_step_runs():
    inside, may_go_on = threading.Event(), threading.Event()

    class Slow(CustomTask):
        def reward(self, before, after):
            inside.set()
            return may_go_on.wait(60)

    envs = NetHackVectorEnv(2, Slow)
    envs.reset(seed=0)
    state = envs.snapshot()
    stepper = threading.Thread(target=envs.step, args=([0, 0],))
    stepper.start()
    assert inside.wait(60)
    calls = [envs.reset, envs.snapshot, envs.reseed, envs.close, envs.members[0].seed]
    for call in (*calls, lambda: envs.step([0, 0]), lambda: envs.restore(state)):
        with pytest.raises(nlectl.StateError, match="another thread"):
            call()
    may_go_on.set()
    stepper.join()
    assert envs.step([0, 0])[1].tolist() == [1, 1]


def restore_a_game(envs, number):
    game = envs.members[number % 8].game
    game.restore(game.snapshot())


MISUSES = {
    "update and reset": lambda envs, n: (envs.update(LEVELS[n % 2]), envs.reset()),
    "snapshot and restore": lambda envs, n: envs.restore(envs.snapshot(n % 8)[0]),
    "helpers": lambda envs, n: envs.members[n % 8].screen_contains("staircase"),
    "keys on a game": lambda envs, n: envs.members[n % 8].game.send("ss"),
    "a reset of a game": lambda envs, n: envs.members[n % 8].game.reset(n),
    "a restore of a game": restore_a_game,
}


@pytest.mark.parametrize("recorded", [0, 1])
@pytest.mark.parametrize("misuse", MISUSES)
def test_racing_with_steps_gives_state_errors_alone(misuse, recorded, tmp_path):
    arguments = {"save_ttyrec_every": recorded, "savedir": tmp_path, "max_episode_steps": 20}
    envs = gymnasium.make_vec(NAVIGATION, 8, des_file=LEVELS[0], num_threads=2, **arguments)
    envs.reset(seed=0)
    errors, is_over = [], threading.Event()

    def step():
        try:
            while not is_over.is_set():
                with suppress(nlectl.StateError):
                    envs.step([1] * 8)
        except Exception as error:
            errors.append(error)

    stepper = threading.Thread(target=step)
    stepper.start()
    try:
        for number in range(60):
            is_over.wait(0.0002)
            with suppress(nlectl.StateError):
                MISUSES[misuse](envs, number)
    finally:
        is_over.set()
        stepper.join()
    assert errors == []
    assert envs.reset(seed=0)[1]["seed"].tolist() == list(range(8))
    assert envs.step([1] * 8)[4]["turns"].tolist() == [2] * 8
    envs.close()
