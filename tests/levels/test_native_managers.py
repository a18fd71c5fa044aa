"""The library runs a manager of built-in events, which still behaves as an ordinary object."""

import copy
import dataclasses
import gc
import json
import pickle
import random
import weakref

import gymnasium
import numpy as np
import pytest
from python_calls import calls_in
from rooms import NAVIGATION, SKILL, room

import nlectl
from nlectl.envs import StepStatus
from nlectl.levels import GroupedRewardManager, LocEvent, SequentialRewardManager


def level():
    """@ sink fountain stairs, an altar with apples below the start, and a lichen beside that."""
    made = room(4, 2)
    made.add_sink((1, 0))
    made.add_fountain((2, 0))
    made.add_stair_down((3, 0))
    made.add_altar((0, 1), "neutral", "altar")
    for _ in range(3):
        made.add_object("apple", "%", (0, 1), "uncursed")
    made.add_monster("lichen", place=(2, 1), args=["hostile", "asleep"])
    return made


EVENTS = [
    ("location", "sink"),
    ("location", "fountain"),
    ("location", "neutral altar"),
    ("coordinate", (1, 1)),
    ("message", ["solid stone", "You miss"]),
    ("eat", "apple"),
    ("kill", "lichen"),
    ("positional", "altar", "eat"),
    ("positional", "sink", "search"),
]


def every_event(kind=nlectl.RewardManager):
    manager = kind()
    for method, *arguments in EVENTS:
        getattr(manager, f"add_{method}_event")(*arguments, repeatable=True)
    return manager


def grouped():
    manager = GroupedRewardManager()
    manager.add_reward_manager(every_event())
    manager.add_reward_manager(every_event(SequentialRewardManager))
    return manager


def sink_then_fountain():
    manager = nlectl.RewardManager()
    manager.add_location_event("sink", 2)
    manager.add_location_event("fountain", 3)
    return manager


def make(manager, name=SKILL, **arguments):
    arguments = {"des_file": level(), "reward_manager": manager, "penalty_step": 0, **arguments}
    env = gymnasium.make(name, **arguments).unwrapped
    env.reset(seed=1)
    return env


def nothing(env, before, action, after):
    return 0.0


def calls_in_steps(manager, count, touch=lambda member: None):
    envs = gymnasium.make_vec(SKILL, count, des_file=level(), reward_manager=manager)
    envs.reset(seed=0)
    for member in envs.members:
        touch(member)
    steps = [np.full(count, envs.actions.index(key)) for key in b"kklshjey"]
    envs.step(steps.pop(0))
    calls = sum(calls_in(envs.step, actions) for actions in steps)
    return calls, envs


@pytest.mark.parametrize(
    "manager", [every_event(), every_event(SequentialRewardManager), grouped()], ids=type
)
def test_a_step_makes_no_more_calls_than_without_a_manager(manager):
    (few, _), (many, envs) = calls_in_steps(manager, 2), calls_in_steps(manager, 16)
    assert few == many == calls_in_steps(None, 16)[0]
    last = envs.members[-1].reward_manager
    assert getattr(last, "reward_managers", [last])[0].events[0].happened
    plain, bare = make(manager), make(None)
    assert plain.step(1)[1] > bare.step(1)[1]
    assert calls_in(plain.step, 0) == calls_in(bare.step, 0)


def test_reading_or_changing_a_manager_costs_later_steps_nothing():
    def touch(member):
        assert not member.reward_manager.events[0].achieved
        member.reward_manager.events[0].reward = 5
        member.reward_manager.add_coordinate_event((3, 1))

    assert calls_in_steps(every_event(), 8, touch)[0] == calls_in_steps(None, 8)[0]


def test_a_function_does_cost_calls_for_each_game():
    manager = every_event()
    manager.add_custom_reward_fn(nothing)
    assert calls_in_steps(manager, 3)[0] > calls_in_steps(manager, 2)[0]


def test_snapshots_and_resets_cost_the_same_for_any_number_of_events():
    def costs(manager):
        env = make(manager)
        state = env.snapshot()
        assert state.memory["reward_manager"] is env.snapshot().memory["reward_manager"]
        json.dumps(state.memory["reward_manager"])
        env.restore(state)  # the first in a process fills caches
        return [calls_in(env.snapshot), calls_in(env.restore, state), calls_in(env.reset)]

    assert costs(grouped()) == costs(nlectl.RewardManager())


def random_manager(rng, depth=0):
    def chance(share):
        return rng.random() < share

    if depth < 2 and chance(0.4):
        manager = GroupedRewardManager()
        for _ in range(rng.randrange(4)):
            manager.add_reward_manager(random_manager(rng, depth + 1), chance(0.6), chance(0.2))
        return manager
    manager = SequentialRewardManager() if chance(0.4) else nlectl.RewardManager()
    for method, *arguments in rng.choices(EVENTS, k=rng.randrange(4)):
        options = rng.random(), chance(0.3), chance(0.6), chance(0.15)
        getattr(manager, f"add_{method}_event")(*arguments, *options, terminal_failure=chance(0.1))
    return manager


def flags(manager):
    if isinstance(manager, GroupedRewardManager):
        return list(map(flags, manager.reward_managers))
    return [(event.happened, event.achieved) for event in manager.events]


def test_the_library_and_python_run_any_manager_alike():
    rng, endings = random.Random(0), []
    native, hooked = (make(None, observation_keys=["blstats"]) for _ in range(2))
    for seed in range(300):
        native.reward_manager = manager = random_manager(rng)
        manager.note = {"a dict": "is the user's own"}
        hooked.reward_manager = manager
        assert hooked.nlectl_core.task.has_hooks
        assert not native.nlectl_core.task.has_hooks
        native.reset(seed=seed), hooked.reset(seed=seed)
        for key in "".join(rng.choices([*"hjkllbns", "ey", "en"], k=30)):
            step = native.step(key)[1:]
            assert step == hooked.step(key)[1:]
            assert flags(native.reward_manager) == flags(hooked.reward_manager)
            if step[1]:
                endings.append((step[3]["end_status"], native.position == (3, 0)))
                break
    for ending in [(2, True), (2, False), (1, False)]:
        assert endings.count(ending) > 5


def test_an_event_that_is_held_follows_steps_restores_and_resets():
    env = make(sink_then_fountain())
    sink, before = env.reward_manager.events[0], env.snapshot()
    env.step("l")
    after = env.snapshot()
    assert sink.achieved
    for snapshot, achieved in [(before, False), (pickle.loads(pickle.dumps(after)), True)]:
        env.restore(snapshot)
        assert sink.achieved == achieved
    env.reset()
    assert not sink.achieved


def _replace_events(manager):
    manager.events = [LocEvent(7, loc="fountain")]


CHANGES = {
    "a reward": (lambda m: setattr(m.events[1], "reward", 9), [0, 9], True),
    "a place": (lambda m: setattr(m.events[1], "loc", "lava"), [0, 0], False),
    "a state": (lambda m: setattr(m.events[0], "achieved", False), [2, 3], True),
    "a reset": (lambda m: m.reset(), [2, 3], True),
    "a new event": (lambda m: m.add_location_event("sink", 4), [4, 3], True),
    "an event in front": (lambda m: m.events.insert(0, LocEvent(loc="lava")), [0, 3], False),
    "the order": (lambda m: m.events.reverse(), [0, 3], True),
    "the list": (_replace_events, [0, 7], True),
    "an event twice": (lambda m: m.add_event(m.events[1]), [0, 6], True),
    "a function": (lambda m: m.add_custom_reward_fn(lambda *_: 0.5), [0.5, 3.5], True),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_counts_from_the_next_step_and_no_snapshot_follows_it(name):
    change, rewards, succeeds = CHANGES[name]
    env = make(sink_then_fountain())
    assert env.step("l")[1] == 2
    before = env.snapshot()
    change(env.reward_manager)
    changed = env.snapshot()
    for snapshot in (None, before, changed):
        if snapshot:
            env.restore(snapshot)
        steps = [env.step(key) for key in "sl"]
        expected = ([0, 3], True) if snapshot is before else (rewards, succeeds)
        assert ([step[1] for step in steps], steps[-1][2]) == expected


def test_a_list_of_messages_and_a_manager_in_a_group_can_be_changed():
    inner, manager = nlectl.RewardManager(), GroupedRewardManager()
    inner.add_message_event(["never said"], repeatable=True)
    manager.add_reward_manager(inner)
    env = make(manager)
    messages = env.reward_manager.reward_managers[0].events[0].messages
    assert env.step("k")[1] == 0
    messages.append("solid stone")
    assert env.step("k")[1] == 1
    del messages[1]
    assert env.step("k")[1] == 0


def test_a_value_that_an_event_cannot_take_is_named_at_the_next_step():
    env = make(sink_then_fountain())
    env.reward_manager.events[0].reward = float("nan")
    with pytest.raises(nlectl.HookError, match=r"LocEvent\.check returned nan"):
        env.step("l")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_of_a_running_manager_keeps_its_state_and_is_no_games(duplicate):
    env = make(sink_then_fountain())
    env.step("l")
    twin = duplicate(env.reward_manager)
    twin.events[1].reward = 100
    twin.events.append(LocEvent(loc="lava"))
    assert env.step("l")[1:3] == (3, True)
    assert flags(twin) == [(True, True), (False, False), (False, False)]
    env.reset()
    env.reward_manager = twin
    assert [env.step("l")[1] for _ in range(2)] == [0, 100]


def test_a_manager_outlives_its_games_and_does_not_hold_them():
    env = make(sink_then_fountain())
    env.step("l")
    manager, game = env.reward_manager, weakref.ref(env.game)
    del env
    gc.collect()
    assert game() is None
    manager.add_location_event("lava")
    assert [event.achieved for event in manager.events] == [True, False, False]


@pytest.mark.parametrize("count", [255, 256])
def test_more_events_than_the_library_has_room_for(count):
    manager = nlectl.RewardManager()
    for _ in range(count):
        manager.add_coordinate_event((1, 0))
    env = make(manager)
    assert env.nlectl_core.task.has_hooks == (count > 255)
    assert env.step("l")[1:3] == (count, True)


def test_games_of_one_vector_can_run_in_the_library_and_in_python():
    arguments = {"des_file": level(), "reward_manager": sink_then_fountain()}
    envs = gymnasium.make_vec(NAVIGATION, 3, **arguments)
    envs.reset(seed=0)
    envs.members[1].reward_manager.add_custom_reward_fn(lambda *_: 10)
    envs.members[2].reward_manager = None
    assert envs.step(["east"] * 3)[1].tolist() == [2, 12, 0]
    _, rewards, _, _, info = envs.step(["east"] * 3)
    assert rewards.tolist() == [3, 13, 0]
    assert info["end_status"].tolist() == [StepStatus.TASK_SUCCESSFUL] * 2 + [StepStatus.RUNNING]


@pytest.mark.parametrize("manager", [{"__class__": "Popen"}, {"__class__": "RewardManager"}, {}])
def test_a_snapshot_with_an_unknown_manager_is_refused(manager):
    env = make(sink_then_fountain())
    state = env.snapshot()
    env.step("l")
    with pytest.raises(nlectl.FormatError, match="reward manager"):
        env.restore(dataclasses.replace(state, memory=state.memory | {"reward_manager": manager}))
    assert env.step("l")[1:3] == (3, True)


@pytest.mark.parametrize(
    ("given", "wanted", "pays"),
    [
        ("The  Old ED", "named old ed", True),
        ("Ed the a Bold an", "lichen named ED BOLD", True),
        ("Edgar", "named Ed", False),
        ("Ed", "named Edgar", False),
        ("Ed", "named " + "Ed" * 40, False),
    ],
)
def test_a_given_name_is_read_without_case_or_articles(given, wanted, pays):
    made, manager = room(2, 1), nlectl.RewardManager()
    made.add_line(f'MONSTER:"lichen",(1,0),hostile,"{given}"')
    manager.add_kill_event(wanted)
    env = make(manager, des_file=made)
    while not env.game_events:
        reward = env.step("l")[1]
    assert reward == pays
