"""The native vector environment against plain ones."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from rooms import NAVIGATION, SKILL, busy_room, room

import nlectl
from nlectl.envs import StepStatus


def distance_moved(env, before, action, after):
    return 0.125 * abs(after["blstats"][0] - before["blstats"][0]) + action / 1024


def busy_manager():
    manager = nlectl.RewardManager()
    manager.add_location_event("sink", reward=2)
    manager.add_message_event(["apple"], reward=4)
    manager.add_coordinate_event((3, 0), reward=-1, repeatable=True, terminal_required=False)
    manager.add_custom_reward_fn(distance_moved)
    return manager


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize(
    "arguments",
    [
        {"reward_win": 5, "reward_lose": -3, "include_alignment_blstats": False},
        {"reward_manager": busy_manager()},
    ],
)
def test_it_equals_plain_environments(mode, arguments):
    arguments = {"des_file": busy_room(), "max_episode_steps": 20, **arguments}
    native = gymnasium.make_vec(NAVIGATION, 8, autoreset_mode=mode, num_threads=2, **arguments)
    plain = gymnasium.make_vec(
        NAVIGATION, 8, "sync", vector_kwargs={"autoreset_mode": mode}, **arguments
    )
    assert native.single_observation_space == plain.single_observation_space
    assert data_equivalence(native.reset(seed=3)[0], dict(plain.reset(seed=3)[0]))
    endings = set()
    for actions in np.random.default_rng(0).integers(8, size=(150, 8)):
        *ours, info = native.step(actions)
        *theirs, their_info = plain.step(actions)
        assert data_equivalence(ours, [dict(theirs[0]), *theirs[1:]])
        final, their_final = (each.get("final_info", each) for each in (info, their_info))
        statuses = final["end_status"][ours[2] | ours[3]].tolist()
        assert statuses == their_final["end_status"][ours[2] | ours[3]].tolist()
        endings |= set(statuses)
    assert endings == {StepStatus.RUNNING, StepStatus.DEATH, StepStatus.TASK_SUCCESSFUL}


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_each_environment_has_its_own_manager(mode):
    level, manager = room(), nlectl.RewardManager()
    level.add_sink((1, 0))
    manager.add_location_event("sink")
    envs = gymnasium.make_vec(NAVIGATION, 3, mode, des_file=level, reward_manager=manager)
    envs.reset(seed=0)
    east, south, northeast = 1, 2, 4
    _, rewards, ended, _, _ = envs.step(np.array([east, south, south]))
    assert (rewards.tolist(), ended.tolist()) == ([1, 0, 0], [True, False, False])
    _, rewards, ended, _, _ = envs.step(np.array([east, northeast, south]))
    assert (rewards.tolist(), ended.tolist()) == ([0, 1, 0], [False, True, False])
    assert not manager.events[0].achieved


def floor_counts(observation):
    return (observation["chars"] == ord(".")).sum(axis=(1, 2)).tolist()


def test_each_environment_changes_level_at_its_own_next_reset():
    envs = gymnasium.make_vec(NAVIGATION, 3, des_file=room(3, 3), max_episode_steps=2)
    assert floor_counts(envs.reset(seed=0)[0]) == [8, 8, 8]
    envs.update(room(4, 4), envs=[1])
    envs.members[2].update(room(5, 5))
    north = np.zeros(3, int)
    counts = [floor_counts(envs.step(north)[0]) for _ in range(3)]
    assert counts == [[8, 8, 8], [8, 8, 8], [8, 15, 24]]
    envs.update(room(2, 2))
    assert floor_counts(envs.reset()[0]) == [3, 3, 3]


def test_snapshots_carry_the_level_and_the_manager_between_plain_and_vector():
    arguments = {"des_file": busy_room(), "reward_manager": busy_manager()}
    env = gymnasium.make(NAVIGATION, **arguments)
    env.reset(seed=1)
    env.step("southeast")  # onto the sink
    envs = gymnasium.make_vec(NAVIGATION, 2, **{**arguments, "des_file": room()})
    envs.reset(seed=0)
    envs.restore(nlectl.snapshot(env), envs=[1])
    _, rewards, ended, _, _ = envs.step(["northeast", "northeast"])
    assert ended.tolist() == [False, True]
    assert rewards[1] == env.step("northeast")[1] > 4

    nlectl.restore(env, envs.snapshot([0])[0])
    assert env.unwrapped.position == (0, 0)
    assert not env.unwrapped.reward_manager.events[0].achieved


def test_helpers_of_a_member():
    envs = gymnasium.make_vec(SKILL, 2, des_file=busy_room())
    envs.reset(seed=0)
    envs.step(["east", "south"])
    assert [member.position for member in envs.members] == [(1, 0), (0, 1)]
    assert [member.get_object_direction("sink") for member in envs.members] == list(b"jl")
    envs.step(["east", "east"])
    assert [member.underfoot[-1] for member in envs.members] == ["apple", "sink"]
