"""The same levels, seeds and actions, on minihack 1.0.2 too. Its files are read where they lie."""

import os
from pathlib import Path

import gymnasium
import minihack
import pytest
from named_tasks import actions_of
from nle_side import checksums
from reference import needs_the_wheel, on_nle

import nlectl
from nlectl import levels
from nlectl.envs import StepStatus

pytestmark = needs_the_wheel

PACKAGE = Path(minihack.__file__).parent
#: The one left out is a template, which minihack fills in before it compiles it.
SHIPPED = [path for path in sorted(PACKAGE.glob("dat/*.des")) if "tmp" not in path.name]
SEEDS = range(int(os.environ.get("NLECTL_LEVEL_SEEDS", "2")))
TERMINAL = ["tty_chars", "tty_colors", "tty_cursor", "tty_chars_crop", "tty_colors_crop"]


def play(task, arguments, scripts, events=()):
    """A script is a seed, and a number of random steps or the keys to press."""
    manager = nlectl.RewardManager() if events else None
    for method, args, options in events:
        getattr(manager, method)(*args, **options)
    env = getattr(levels, task)(reward_manager=manager, **arguments)
    seeds_and_actions, played = [], []
    for seed, script in scripts:
        actions = actions_of(env, seed, script)
        steps = [(checksums(env.reset(seed=seed)[0]), 0.0, False, 0)]
        for action in actions:
            observation, reward, terminated, _, info = env.step(action)
            steps.append((checksums(observation), reward, terminated, info["end_status"]))
            if terminated:
                break
        seeds_and_actions.append((seed, actions))
        played.append(steps)
    call = {"task": task, "seeds_and_actions": seeds_and_actions, "arguments": arguments}
    return {**call, "events": events}, [int(key) for key in env.actions], played


def compare(runs):
    """Returns how each episode ended. Ours keeps the last frame, where minihack's is blank."""
    endings = []
    theirs = on_nle("episodes", [call for call, _, _ in runs], "minihack_side")
    for (call, keys, played), (their_keys, their_played) in zip(runs, theirs, strict=True):
        assert keys == their_keys
        for steps, their_steps in zip(played, their_played, strict=True):
            live = len(steps) - steps[-1][2]
            assert steps[:live] == their_steps[:live], call["arguments"]["des_file"]
            assert steps[-1][1:] == their_steps[-1][1:], call["arguments"]["des_file"]
            endings.append(steps[-1][3])
    return endings


@pytest.mark.parametrize(("task", "steps"), [("MiniHackNavigation", 99), ("MiniHackSkill", 150)])
def test_every_shipped_level(task, steps):
    assert len(SHIPPED) == 35
    scripts = [(seed + steps, steps) for seed in SEEDS]
    endings = compare([play(task, {"des_file": str(path)}, scripts) for path in SHIPPED])
    assert StepStatus.DEATH in endings


def test_the_dungeon_is_minihacks_but_for_its_version():
    ours = levels.level_settings(nlectl.LevelGenerator())["data_files"]["dungeon"]
    assert ours[2:] == (PACKAGE / "lib/dungeon").read_bytes()[2:]


def furnish(generator):
    level = generator(w=9, h=7, lit=False, flags=("hardfloor", "noteleport"))
    level.add_object("apple", "%", (1, 0), "blessed")
    level.add_object()
    level.set_area_variable("corner", "fillrect", 5, 4, 8, 6)
    level.add_object_area("$corner", "amulet of life saving", '"')
    level.add_monster("jackal", "d", (4, 4), ("hostile", "asleep"))
    level.add_monster()
    level.add_terrain((3, 3), "T")
    level.add_terrain((8, 0), "L", in_footer=True)
    level.fill_terrain("rect", "I", 0, 5, 2, 6)
    level.add_door("closed", (5, 1))
    level.add_altar((0, 2), "neutral", "altar")
    level.add_sink()
    level.add_fountain((2, 2))
    level.add_trap("pit")
    level.add_gold(17)
    level.add_boulder((6, 2))
    level.set_start_rect((0, 0), (1, 1))
    level.add_goal_pos((2, 1))
    level.wallify()
    return level.get_des()


def maze(generator):
    level = generator(map="-------\n|     |\n|     |\n|     |\n-------\n", solidfill="T")
    level.add_mazewalk()
    level.add_stair_down()
    level.set_start_pos((1, 1))
    return level.get_des()


@pytest.mark.parametrize("build", [furnish, maze])
def test_the_generator_writes_the_same_text(build):
    assert build(nlectl.LevelGenerator) == build(minihack.LevelGenerator)


def test_arguments():
    variations = [
        {"pet": True, "autopickup": False, "character": "val-dwa-law-fem"},
        {"reward_win": 7, "reward_lose": -2, "penalty_step": -0.5, "penalty_mode": "always"},
        {"include_see_actions": False, "include_alignment_blstats": False},
        {"observation_keys": TERMINAL, "obs_crop_h": 25, "obs_crop_w": 25, "obs_crop_pad": 3},
        {"spawn_monsters": True, "allow_all_modes": True},
        {"options": ["color", "nolegacy", "time"], "allow_all_yn_questions": False},
    ]
    des, scripts = furnish(nlectl.LevelGenerator), [(seed, 99) for seed in range(4)]
    tasks = ("MiniHackNavigation", "MiniHackSkill", "MiniHack")
    runs = [play(t, {"des_file": des, **v}, scripts) for t in tasks for v in variations]
    assert StepStatus.TASK_SUCCESSFUL in compare(runs)


def test_pictures():
    keys = ["pixel", "pixel_crop"]
    arguments = {"des_file": furnish(nlectl.LevelGenerator), "observation_keys": keys}
    compare([play("MiniHackNavigation", arguments, [(0, 10)])])


def test_events():
    def run(item, symbol, keys, method, *args):
        level = nlectl.LevelGenerator(w=5, h=5)
        level.set_start_pos((0, 0))
        if item:
            level.add_object(item, symbol, (1, 0), "uncursed")
        level.add_altar((0, 1), "neutral", "altar")
        level.add_sink((1, 1))
        events = [(method, args, {"reward": 3})]
        return play("MiniHackSkill", {"des_file": level.get_des()}, [(1, keys)], events)

    runs = [
        run("apple", "%", b"ley", "add_eat_event", "apple"),
        run("dagger", ")", b"l,wf", "add_wield_event", "dagger"),
        run("robe", "[", b"l,Wf", "add_wear_event", "robe"),
        run("amulet of ESP", '"', b"l,Pf", "add_amulet_event"),
        run(None, None, b"j\xf0y", "add_positional_event", "altar", "pray"),
        run(None, None, b"lj", "add_location_event", "sink"),
        run(None, None, b"lk", "add_message_event", ["solid stone"]),
    ]
    assert compare(runs) == [StepStatus.TASK_SUCCESSFUL] * len(runs)


@pytest.mark.parametrize("name", ["MiniHack-Navigation-Custom-v0", "MiniHack-Skill-Custom-v0"])
def test_spaces_and_helpers(name):
    des = furnish(nlectl.LevelGenerator).replace("unlit", "lit")
    ours = gymnasium.make(f"nlectl/{name}", des_file=des).unwrapped
    theirs = gymnasium.make(name, des_file=des, fix_moon_phase=True).unwrapped
    assert ours.action_space == theirs.action_space
    assert ours.observation_space == theirs.observation_space
    assert ours._observation_keys == tuple(theirs._observation_keys)
    ours.reset(seed=4)
    theirs.seed(4, 4, False)
    theirs.reset()
    assert ours.get_neighbor_descriptions() == theirs.get_neighbor_descriptions()
    for word in ("apple", "fountain", "dagger", "club", "jackal", "staircase down", "unicorn"):
        assert ours.screen_contains(word) == theirs.screen_contains(word)
        assert ours.get_object_direction(word) == theirs.get_object_direction(word)
        assert ours.key_in_inventory(word) == theirs.key_in_inventory(word)
    theirs.close()
