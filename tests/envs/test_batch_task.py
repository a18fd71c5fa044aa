"""Users' tasks: one for all games and its twin for one game, and hooks that go wrong."""

import pickle
import sys

import gymnasium
import numpy as np
import pytest
from rooms import room
from sample_tasks import Strayer, Strayers

import nlectl
from nlectl.envs import BatchTask, CustomTask, NetHackVectorEnv, StepStatus

nlectl.envs.register("Strayer-v0", Strayer, max_episode_steps=25)
nlectl.envs.register("Strayers-v0", Strayers, max_episode_steps=25)
KEYS = {"observation_keys": ["blstats"]}


def trace(envs, steps=150, seed=0):
    actions = np.random.default_rng(seed).integers(0, 9, (steps, envs.num_envs))
    results = [envs.step(row) for row in actions]
    return [[part.tolist() for part in (*step[1:4], step[4]["end_status"])] for step in results]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_task_equals_its_twin_for_one_game_in_every_kind_of_vector(mode):
    traces = []
    for task in ("Strayers-v0", "Strayer-v0"):
        for envs in (
            gymnasium.make_vec(task, 5, autoreset_mode=mode, **KEYS),
            gymnasium.make_vec(task, 5, "sync", {"autoreset_mode": mode}, **KEYS),
        ):
            envs.reset(seed=0)
            traces.append(trace(envs))
    assert all(each == traces[0] for each in traces)
    rewards, terminated, truncated, statuses = np.array(traces[0]).transpose(1, 0, 2)
    assert terminated.any() and truncated.any()  # noqa: PT018
    assert (rewards % 1 == 0.5).any()  # from a message
    assert mode == "SameStep" or set(statuses.flat) == {0, 1, 2}


def test_snapshots_and_pickles_hold_each_games_memory():
    envs = gymnasium.make_vec("Strayers-v0", 4, **KEYS)
    envs.reset(seed=0)
    trace(envs, 7)
    snapshots = envs.snapshot()
    expected = trace(envs, 60, seed=1)
    for target in (envs, gymnasium.make_vec("Strayers-v0", 4, **KEYS)):
        target.restore(pickle.loads(pickle.dumps(snapshots)))
        assert trace(target, 60, seed=1) == expected
    env = Strayers(**KEYS)
    env.reset(seed=3)
    env.step("east")
    twin = pickle.loads(pickle.dumps(env))
    assert twin.memory["moves"].tolist() == env.memory["moves"].tolist() != [[0] * 9]


def test_memory_takes_numbers_and_wider_types_and_begins_at_zero():
    class Notes(BatchTask):
        task_keys = ("action",)

        def begin_episode(self, observation):
            self.memory["sum"] = 1
            self.memory["sets"] = np.array([set() for _ in observation["action"]])

        def reward(self, before, after):
            self.memory["same"] = self.memory["sum"] = self.memory["sum"] + 0.5
            self.memory["late"] = self.memory.get("late", 0) + np.ones(len(after["action"]))
            for seen, action in zip(self.memory["sets"], after["action"], strict=True):
                seen.add(action)
            return (
                self.memory["sum"]
                + 10 * self.memory["late"]
                + 100 * np.vectorize(len)(self.memory["sets"])
            )

    envs = NetHackVectorEnv(2, Notes, max_episode_steps=2, **KEYS)
    envs.reset(seed=0)
    envs.step([0, 0])
    envs.reset(options={"reset_mask": [False, True]})
    rewards = [envs.step([action] * 2)[1].tolist() for action in (1, 2, 3)]
    assert rewards == [[222, 111.5], [0, 222], [111.5, 0]]


@pytest.mark.parametrize("base", [BatchTask, CustomTask])
def test_failure_overrules_success_and_the_usual_arguments_apply(base):
    class Both(base):
        task_keys = ("action",)

        def is_success(self, observation):
            return observation["action"] >= 1

        def is_failure(self, observation):
            return observation["action"] == 2

    level = nlectl.levels.level_settings(room())
    envs = NetHackVectorEnv(3, Both, actions="\r\x1b ", penalty_step=-0.25, **level, **KEYS)
    envs.reset(seed=0)
    _, rewards, terminated, _, info = envs.step([0, 1, 2])
    assert (rewards.tolist(), terminated.tolist()) == ([-0.25, 0.75, -0.25], [False, True, True])
    assert info["end_status"].tolist() == [0, StepStatus.TASK_SUCCESSFUL, StepStatus.DEATH]


@pytest.mark.parametrize("base", [BatchTask, CustomTask])
def test_a_task_sees_the_messages_that_the_environment_dismissed(base):
    class Reader(base):
        task_keys = ("messages", "message")

        def reward(self, before, after):
            self.seen = after
            return np.zeros(np.shape(after["messages"]))

    envs = NetHackVectorEnv(1, Reader, actions=["pray", "y"], **KEYS)
    envs.reset(seed=1)
    envs.step([0]), envs.step([1])
    seen = envs.members[0].seen
    assert "You begin praying" in str(seen["messages"])
    assert "You finish your prayer" in str(seen["messages"])
    assert b"You begin praying" not in seen["message"].tobytes()


@pytest.mark.parametrize("base", [BatchTask, CustomTask])
def test_the_default_reward_calls_no_method_twice(base):
    class Fourth(base):
        task_keys = "blstats"

        def begin_episode(self, observation):
            self.memory["calls"] = 0

        def is_success(self, observation):
            self.memory["calls"] += 1
            return self.memory["calls"] == 4

    envs = NetHackVectorEnv(2, Fourth, **KEYS)
    envs.reset(seed=0)
    assert [envs.step([22, 22])[1][0] for _ in range(6)] == [0, 0, 0, 1, 0, 0]


def test_memory_that_changes_its_shape():
    class Growing(BatchTask):
        task_keys, first = ("blstats",), 7

        def begin_episode(self, observation):
            self.memory["last"] = self.first

        def reward(self, before, after):
            paid = self.memory["last"].reshape(4, -1)[:, -1]
            self.memory["last"] = np.ones((4, 2))
            return paid

    envs = NetHackVectorEnv(4, Growing, **KEYS)
    envs.reset(seed=0)
    envs.step([0] * 4)
    snapshot = envs.snapshot(0)
    envs.reset(options={"reset_mask": [True, True, True, False]})
    assert envs.step([0] * 4)[1].tolist() == [7, 7, 7, 1]
    envs.set_attr("first", np.zeros((1, 3)))
    with pytest.raises(nlectl.HookError, match=r"begin_episode gives memory\['last'\] another"):
        envs.reset(options={"reset_mask": [True, False, False, False]})
    envs.set_attr("first", np.zeros((4, 3)))
    envs.reset()
    with pytest.raises(nlectl.SettingsError, match="another shape"):
        envs.restore(snapshot, 0)
    with pytest.raises(nlectl.SettingsError, match="each have their own first"):
        envs.set_attr("first", [1, 2, 3, 4])
    with pytest.raises(nlectl.SettingsError, match="cannot each have their own"):
        envs.set_attr("first", 1, envs=[2])


def raises(*arguments):
    raise KeyError("oops")


BAD_RESULTS = [
    (raises, "raised KeyError: 'oops'"),
    (lambda *_: np.zeros((3, 2)), r"returned the shape \(3, 2\)"),
    (lambda *_: "1", "returned '1'"),
    (lambda *_: [[1], [1, 2]], r"returned \[\[1\]"),
]


def failing(base, name, result):
    def hook(self, *observations):
        return (result if self.is_broken else getattr(base, name))(self, *observations)

    hook.__name__ = name
    return NetHackVectorEnv(3, type("Mine", (base,), {name: hook, "is_broken": True}), **KEYS)


def check_named_and_recovers(envs, error):
    with pytest.raises(nlectl.HookError, match=error):  # noqa: PT012
        envs.reset(seed=0)
        envs.step([22] * 3)
    type(envs.members[0]).is_broken = False
    envs.reset(seed=0)
    assert envs.step([22] * 3)[4]["turns"].tolist() == [2] * 3


@pytest.mark.parametrize(("result", "error"), BAD_RESULTS)
@pytest.mark.parametrize("name", ["reward", "is_success", "is_failure"])
@pytest.mark.parametrize("base", [BatchTask, CustomTask])
def test_a_bad_hook_is_named_and_the_environment_can_be_reset(base, name, result, error):
    check_named_and_recovers(failing(base, name, result), rf"Mine\.{name} {error}")


@pytest.mark.parametrize(
    ("base", "name", "result", "error"),
    [
        (BatchTask, "reward", lambda *_: [0, np.nan, 0], "returned nan for game 1"),
        (BatchTask, "reward", lambda *_: 1.0, r"returned the shape \(\), not .* \(3,\)"),
        (BatchTask, "reward", lambda *_: None, "returned None"),
        (BatchTask, "begin_episode", raises, "raised KeyError"),
        (BatchTask, "begin_episode", lambda s, _: s.memory.update(n=[1]), r"set memory\['n'\]"),
        (CustomTask, "reward", lambda *_: float("nan"), "returned nan"),
        (CustomTask, "reward", lambda *_: -np.inf, "returned -inf"),
        (CustomTask, "reward", lambda *_: None, "returned None"),
        (CustomTask, "begin_episode", raises, "raised KeyError"),
    ],
)
def test_other_mistakes_are_named_too(base, name, result, error):
    check_named_and_recovers(failing(base, name, result), rf"Mine\.{name} {error}")


def test_a_step_calls_no_more_python_for_more_games():
    class Descend(BatchTask):
        task_keys = ("blstats",)

        def reward(self, before, after):
            return after["blstats"][:, 12] - before["blstats"][:, 12]

    def calls(count):
        envs, events = NetHackVectorEnv(count, Descend, **KEYS), []
        envs.reset(seed=0)
        envs.step(actions := np.zeros(count, int))
        sys.setprofile(lambda *event: events.append(event[1]))
        envs.step(actions)
        sys.setprofile(None)
        return len(events)

    assert calls(2) == calls(64)
