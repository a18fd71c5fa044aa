"""A restore rewinds the wrappers too."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.utils.env_checker import data_equivalence

import nlectl


class Counting(gymnasium.Wrapper):
    """It adds its count of steps to each observation."""

    count = 0

    def step(self, action):
        observation, *rest = self.env.step(action)
        self.count += 1
        return observation + self.count, *rest

    def snapshot_state(self):
        return self.count

    def restore_state(self, state, observation):
        self.count = state or 0
        return observation + self.count


WRAPPERS = {
    "stack": lambda env: wrappers.FrameStackObservation(env, 4),
    "two stacks": lambda env: wrappers.FrameStackObservation(
        wrappers.FrameStackObservation(env, 2, padding_type="zero"), 3
    ),
    "time": wrappers.TimeAwareObservation,
    "time in a stack": lambda env: wrappers.FrameStackObservation(
        wrappers.TimeAwareObservation(env), 2
    ),
    "skip under a limit": lambda env: wrappers.TimeLimit(
        wrappers.MaxAndSkipObservation(env, 2), 14
    ),
    "normalised": lambda env: wrappers.NormalizeReward(wrappers.NormalizeObservation(env)),
    "sticky": lambda env: wrappers.StickyAction(env, 0.5, (1, 3)),
    "delay": lambda env: wrappers.DelayObservation(env, 3),
    "your own": Counting,
}
ACTIONS = np.random.default_rng(0).integers(1, 9, size=30).tolist()


def flat():
    env = gymnasium.make("nlectl/NetHackScout-v0", observation_keys=["blstats"])
    return wrappers.FlattenObservation(env)


@pytest.mark.parametrize("name", WRAPPERS)
def test_the_observation_and_the_future_are_those_of_the_snapshot(name):
    env, other = WRAPPERS[name](flat()), WRAPPERS[name](flat())
    env.reset(seed=1)
    shown = [env.step(action)[0] for action in ACTIONS[:10]][-1]
    state = nlectl.snapshot(env)
    future = [env.step(action) for action in ACTIONS[10:]]
    for each, given in [(env, state), (env, state), (other, pickle.loads(pickle.dumps(state)))]:
        observation = nlectl.restore(each, given)
        assert observation in each.observation_space
        assert data_equivalence(observation, 0 * shown if name == "delay" else shown, exact=True)
        assert data_equivalence([each.step(action) for action in ACTIONS[10:]], future, exact=True)


def test_a_wrapper_that_the_snapshot_lacks_begins_there():
    bare, env = flat(), wrappers.FrameStackObservation(wrappers.TimeAwareObservation(flat()), 3)
    bare.reset(seed=1)
    shown = [bare.step(action)[0] for action in ACTIONS[:5]][-1]
    env.reset(seed=2)
    env.step(1)
    assert nlectl.restore(env, nlectl.snapshot(bare)).tolist() == [[*shown, 5]] * 3
