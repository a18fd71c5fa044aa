"""Every named task beside minihack's: the same level, compiled, and the same random episodes."""

import pytest
from named_tasks import WHOLE, compare, play
from reference import needs_the_wheel, on_nle

from nlectl.catalogue import FAMILIES
from nlectl.envs import StepStatus
from nlectl.minihack_tasks import NAMED
from nlectl.tasks import BUILT_IN

pytestmark = needs_the_wheel


def test_the_ids_are_minihacks():
    (theirs,) = on_nle("registered_ids", [{}], "minihack_side")
    assert sorted(theirs) == sorted(task for task in BUILT_IN if task.startswith("MiniHack-"))
    assert len(theirs) == 161


def test_a_short_episode_of_every_id():
    compare([play(task, [(seed, 30)]) for seed, task in enumerate(NAMED)])


@pytest.mark.skipif(not WHOLE, reason="`make test-minihack` runs it")
@pytest.mark.parametrize("family", FAMILIES)
def test_whole_episodes_of_every_id(family):
    runs = [
        play(task, [(1000 * number + seed, NAMED[task].max_episode_steps) for seed in range(10)])
        for number, task in enumerate(FAMILIES[family], 1)
    ]
    assert StepStatus.RUNNING not in compare(runs)


def test_the_game_has_no_rumours_as_in_minihack():
    """The key whispers one as it unlocks the door, and the Sokoban hero eats a fortune cookie."""
    runs = [
        play("MiniHack-KeyRoom-S5-v0", [(2002, 40), (2008, 70)]),
        play("MiniHack-Sokoban2b-v1", [(4001, 1240)]),
    ]
    compare(runs)


def test_each_familys_own_arguments():
    variations = [
        ("Room-Random-5x5-v0", {"n_monster": 2, "n_trap": 3, "lit": False}),
        ("River-v0", {"narrow": True, "lava": True, "n_boulder": 9, "n_monster": 1}),
        ("CorridorBattle-v0", {"lit": False}),
        ("MultiRoom-N2-v0", {"num_mon": 2, "num_trap": 2, "door_state": "locked"}),
        ("MultiRoom-N6-OpenDoor-v0", {"door_state": "nodoor", "lava_walls": True}),
        ("SimpleCrossingS9N1-v0", {"env_name": "MiniGrid-LavaCrossingS11N5-v0", "num_trap": 1}),
        ("Boxoban-Hard-v0", {"flags": ["hardfloor", "nommap"]}),
        ("Sokoban4a-v1", {"penalty_time": -0.25, "reward_shaping_coefficient": 2}),
        ("Eat-Distr-v0", {"character": "val-dwa-law-fem", "pet": True, "autopickup": True}),
        ("Room-5x5-v0", {"observation_keys": ["pixel_crop", "tty_chars"], "reward_lose": -1}),
    ]
    compare([play(f"MiniHack-{task}", [(7, 100)], **given) for task, given in variations])
