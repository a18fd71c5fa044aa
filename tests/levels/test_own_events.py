"""Events and reward functions of the user's, written with public names alone."""

import dataclasses
import pickle

import gymnasium
import pytest
from rooms import NAVIGATION, room

import nlectl
from nlectl.envs import StepStatus
from nlectl.levels import Event, GroupedRewardManager, LocEvent, SequentialRewardManager


class Bumps(Event):
    """Occurs once the hero has walked into the edge often enough."""

    def __init__(self, allowed, *args, **options):
        super().__init__(*args, **options)
        self.allowed, self.count = allowed, 0

    def check(self, env, previous_observation, action, observation):
        self.count += any("solid stone" in message for message in env.messages)
        return self.achieve() if self.count > self.allowed else 0

    def reset(self):
        super().reset()
        self.count = 0


def managing(*events, kind=nlectl.RewardManager):
    manager = kind()
    for event in events:
        manager.add_event(event)
    return manager


def make(manager, count=None):
    level = room()
    level.add_sink((1, 0))
    level.add_stair_down((0, 1))
    arguments = {"des_file": level, "reward_manager": manager, "penalty_step": 0}
    env = (
        gymnasium.make_vec(NAVIGATION, count, **arguments)
        if count
        else gymnasium.make(NAVIGATION, **arguments)
    )
    env.reset(seed=1)
    return env


def ending(env, keys):
    *_, (_, reward, terminated, _, info) = map(env.step, keys)
    assert terminated == (info["end_status"] != StepStatus.RUNNING)
    return reward, info["end_status"].name


def in_a_group(*events):
    group = GroupedRewardManager()
    group.add_reward_manager(managing(*events))
    return group


@pytest.mark.parametrize(
    "build", [managing, in_a_group, lambda *events: managing(*events, kind=SequentialRewardManager)]
)
def test_a_failure_ends_the_episode_and_is_never_required(build):
    env = make(build(Bumps(1, -2, terminal_failure=True), LocEvent(loc="sink")))
    for _ in range(2):
        assert ending(env, "k") == (0, "RUNNING")
        assert ending(env, "k") == (-2, "DEATH")
        env.reset()
    assert ending(env, "l") == (1, "TASK_SUCCESSFUL")


def test_a_built_in_failure_outranks_a_success_and_leaves_the_stairs_open():
    manager = nlectl.RewardManager()
    manager.add_location_event("sink", -1, terminal_failure=True)
    manager.add_coordinate_event((1, 0), 4, terminal_required=False, terminal_sufficient=True)
    assert ending(make(manager), "l") == (3, "DEATH")
    assert ending(make(manager), "j") == (0, "TASK_SUCCESSFUL")


def test_snapshots_hold_an_events_own_state_for_each_game():
    envs = make(managing(Bumps(1, reward=5)), 2)
    envs.step(["north", "east"])
    bumped, _ = pickle.loads(pickle.dumps(envs.snapshot()))
    for _ in range(2):
        assert envs.step(["north", "north"])[1].tolist() == [5, 0]
        envs.reset(seed=1)
        envs.restore(bumped, envs=0)


@dataclasses.dataclass(eq=False)
class Tired(Event):
    steps: int = 3

    def check(self, env, previous_observation, action, observation):
        self.steps -= 1
        return 0 if self.steps else self.achieve()


def test_a_dataclass_takes_the_usual_arguments_before_its_own():
    event = Tired(-1, False, True, False, 2, terminal_failure=True)
    assert ending(make(managing(event)), "kk") == (-1, "DEATH")


class SinkAfterABump(LocEvent):
    def check(self, env, previous_observation, action, observation):
        has_bumped = b"stone" in previous_observation["message"].tobytes()
        return has_bumped and super().check(env, previous_observation, action, observation)


def test_a_subclass_can_ask_a_built_in_event():
    env = make(managing(SinkAfterABump(3, loc="sink")))
    assert ending(env, "lh") == (0, "RUNNING")
    assert ending(env, "kl") == (3, "TASK_SUCCESSFUL")


def fussy(result, action):
    if action != 0:
        return 1.0
    if isinstance(result, Exception):
        raise result
    return result


@dataclasses.dataclass(eq=False)
class Fussy(Event):
    result: object = None

    def check(self, env, previous_observation, action, observation):
        return fussy(self.result, action)


@pytest.mark.parametrize("count", [None, 2])
@pytest.mark.parametrize("name", ["Fussy.check", "shaping"])
@pytest.mark.parametrize(
    ("result", "complaint"),
    [
        (KeyError("oops"), "raised KeyError: 'oops'"),
        (None, "returned None"),
        ("1", "returned '1'"),
        ([1, 2], "returned the shape"),
        (float("nan"), "returned nan"),
        (-float("inf"), "returned -inf"),
    ],
)
def test_what_fails_is_named_and_the_environment_can_be_reset(result, complaint, name, count):
    def shaping(env, before, action, after):
        return fussy(result, action)

    manager = managing(LocEvent(2, True, loc="sink"))
    if name == "shaping":
        manager.add_custom_reward_fn(shaping)
    else:
        manager.add_event(Fussy(result=result))
    env = make(manager, count)
    north, east = ([key] * count if count else key for key in "kl")
    env.step(east)
    with pytest.raises(nlectl.HookError, match=f"{name} {complaint}"):
        env.step(north)
    env.reset(seed=1)
    reward = env.step(east)[1]
    assert list(reward if count else [reward]) == [3] * (count or 1)


class Unresettable(Bumps):
    def reset(self):
        if self.count:
            self.count = 0
            raise ValueError("not now")


def test_a_reset_that_raises_is_named():
    env = make(managing(Unresettable(5)))
    env.step("k")
    with pytest.raises(nlectl.HookError, match=r"Unresettable\.reset raised ValueError"):
        env.reset()
    env.reset()
    assert ending(env, "l") == (0, "RUNNING")
