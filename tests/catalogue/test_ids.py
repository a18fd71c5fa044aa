"""The named tasks as environments."""

import copy
import inspect
import os
import pickle
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from named_tasks import WHOLE, make, needs
from nle_side import checksums

import nlectl
from nlectl.catalogue import FAMILIES
from nlectl.envs import NetHackVectorEnv
from nlectl.minihack_tasks import NAMED
from nlectl.tasks import BUILT_IN, task_name

SOME = list(NAMED) if WHOLE else [ids[-1] for ids in FAMILIES.values()]
DRAWN = ["MiniHack-MultiRoom-N4-v0", "MiniHack-LavaCrossingS11N5-v0", "MiniHack-Boxoban-Hard-v0"]


def trace(env, steps=25):
    """It includes an episode that begins later."""
    seen = []
    for number, action in enumerate(np.random.default_rng(0).integers(4, size=steps)):
        observation, reward, terminated, truncated, _ = env.step(action)
        seen.append((checksums(observation), reward, terminated, truncated))
        if terminated or truncated or number == steps // 2:
            seen.append(checksums(env.reset()[0]))
    return seen


def level_of(env):
    return env.unwrapped.game.settings.data_files


@pytest.mark.parametrize("task", SOME)
def test_copies_and_snapshots_go_on_alike(task):
    env = make(task)
    env.reset(seed=5)
    if env.step(1)[2]:  # into lava
        env.reset()
    twins, saved = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))], nlectl.snapshot(env)
    assert {each.unwrapped.snapshot().task for each in (env, *twins)} == {task}
    expected = trace(env)
    twins.append(make(task))
    twins[-1].reset(seed=6)
    nlectl.restore(twins[-1], pickle.loads(pickle.dumps(saved)))
    assert [trace(twin) for twin in twins] == [expected] * 3


@pytest.mark.parametrize("task", SOME)
def test_a_vector_plays_the_plain_games(task):
    arguments = {"max_episode_steps": 6, **needs(task)}
    native = gymnasium.make_vec(f"nlectl/{task}", 2, **arguments)
    plain = gymnasium.make_vec(f"nlectl/{task}", 2, "sync", **arguments)
    assert isinstance(native, NetHackVectorEnv)
    assert checksums(native.reset(seed=3)[0]) == checksums(plain.reset(seed=3)[0])
    for actions in np.random.default_rng(1).integers(native.single_action_space.n, size=(20, 2)):
        ours, theirs = native.step(actions), plain.step(actions)
        assert checksums(ours[0]) == checksums(theirs[0])
        assert np.array_equal(ours[1:4], theirs[1:4])


def test_a_snapshot_is_refused_by_another_id_of_its_family():
    lit, dark = make("MiniHack-Room-Random-5x5-v0"), make("MiniHack-Room-Dark-5x5-v0")
    lit.reset()
    with pytest.raises(nlectl.SettingsError, match="snapshot is of MiniHack-Room-Random-5x5-v0"):
        nlectl.restore(dark, nlectl.snapshot(lit))


@pytest.mark.parametrize("task", ["MiniHack-KeyRoom-S5-v0", *DRAWN])
def test_a_recording_names_its_id_and_holds_its_level(task, tmp_path):
    with make(task, save_ttyrec_every=1, savedir=tmp_path) as env:
        env.reset(seed=2)
        last = env.step(2)[0]
    (path,) = tmp_path.glob("*.json")
    record = nlectl.load_reproducer(path)
    assert record["task"] == task
    replayed = nlectl.Game.from_reproducer(record, observation_keys=["chars"])
    assert np.array_equal(replayed.observation["chars"], last["chars"])


def test_a_pickle_has_only_public_names():
    stored = pickle.dumps(make("MiniHack-MultiRoom-N2-v0").unwrapped)
    assert b"nlectl.catalogue:MiniHackMultiRoomN2" in stored
    assert b"nlectl.catalogue." not in stored


@pytest.mark.parametrize("task", DRAWN)
def test_the_seed_decides_a_drawn_level(task):
    first, second, levels = make(task), make(task), set()
    for seed in range(12):
        first.reset(seed=seed)
        second.reset()
        second.reset(seed=seed)
        assert level_of(first) == level_of(second)
        levels.add(level_of(first))
    assert len(levels) >= 3


def test_a_seed_gives_minigrids_own_layout_for_it():
    chars = make("MiniHack-LavaCrossingS11N5-v0").reset(seed=9)[0]["chars"]
    grid = gymnasium.make("MiniGrid-LavaCrossingS11N5-v0").unwrapped
    grid.reset(seed=9)
    lava = np.array([bool(cell) and cell.type == "lava" for cell in grid.grid.grid]).reshape(11, 11)
    (y,), (x,) = np.nonzero(chars == ord("@"))
    assert np.array_equal(chars[y - 1 : y + 10, x - 1 : x + 10] == ord("}"), lava)


def test_a_strict_game_has_the_texts_that_minihack_lacks():
    def whispered(**arguments):
        env = make("MiniHack-KeyRoom-S5-v0", **arguments)
        env.reset(seed=2002)
        actions = random.Random(2002).choices(range(10), k=27)  # the last unlocks the door
        return " ".join([env.step(action)[4] for action in actions][-1]["messages"])

    assert "Can't open 'rumors' file" in whispered()
    assert "pesky priesthood" in whispered(strict=True)
    assert "pesky priesthood" in whispered(data_files={"missing": b""})


def test_an_argument_that_minihack_fixes_can_be_changed():
    env = make("MiniHack-Room-5x5-v0", size=7, character="val-dwa-law-fem")
    assert np.count_nonzero(env.reset(seed=0)[0]["chars"] != ord(" ")) == 49
    assert env.unwrapped.character == "val-dwa-law-fem"
    assert make("MiniHack-WoD-Easy-Restricted-v0", actions="kl").action_space.n == 2
    assert make("MiniHack-MultiRoom-N2-v0", door_state="locked", actions="k").action_space.n == 1
    assert inspect.signature(nlectl.catalogue.MiniHackRoom15x15).parameters["size"].default == 15


@pytest.mark.parametrize(
    ("task", "arguments", "message"),
    [
        ("Room-5x5", {"sise": 7}, r"argument 'sise'\n.* size, random"),
        ("Eat", {"size": 7}, "argument 'size'"),
        ("Room-5x5", {"size": 22}, "size is a whole number from 2 to 21"),
        ("River", {"n_boulder": -1}, "n_boulder is a whole number"),
        ("MazeWalk-9x9", {"w": 75}, "w is a whole number from 1 to 74"),
        ("KeyRoom-S5", {"subroom_size": 4}, "subroom_size is a whole number from 1 to 3"),
        ("MultiRoom-N2", {"door_state": "ajar"}, "unknown door_state"),
        ("MultiRoom-N2", {"env_name": "MiniGrid-Fetch-5x5-N2-v0"}, "unknown env_name"),
        ("Boxoban-Hard", {"level_mode": "train"}, "unknown level_set/level_mode 'hard/train'"),
        ("Boxoban-Hard", {"flags": ["x"]}, "unknown flag"),
        ("Boxoban-Hard", {"levels_dir": 3}, "levels_dir is a folder's path"),
        ("Boxoban-Hard", {"penalty_time": "much"}, "penalty_time is a finite number"),
    ],
)
def test_a_bad_argument_is_named(task, arguments, message):
    with pytest.raises(nlectl.NlectlError, match=message):
        gymnasium.make_vec(f"nlectl/MiniHack-{task}-v0", 2, **needs(task) | arguments)


def test_each_id_can_be_typed_in_full_or_short():
    for task in BUILT_IN:
        assert task_name(task) == task_name(f"nlectl/{task}".upper()) == task
    shorts = {"keyroom-s5": "MiniHack-KeyRoom-S5-v0", "sokoban1a": "MiniHack-Sokoban1a-v1"}
    shorts |= {"eat": "NetHackEat-v0", "minihack-eat": "MiniHack-Eat-v0"}
    assert {short: task_name(short) for short in shorts} == shorts


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [
        ("MiniHack-KeyRom-S15-v0", "MiniHack-KeyRoom-S15-v0"),
        ("MiniHack-Sokoban1a-v0", "MiniHack-Sokoban1a-v1"),
        ("Labyrinth", "MiniHack-Labyrinth-Big-v0"),
        ("NetHackScor-v0", "NetHackScore-v0"),
    ],
)
def test_a_mistyped_id_gets_the_nearest(typed, nearest):
    for use in (task_name, lambda task: NetHackVectorEnv(1, task)):
        with pytest.raises(nlectl.SettingsError, match=f"Did you mean {nearest}"):
            use(typed)


def test_all_but_minigrids_need_no_other_package(tmp_path):
    program = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["nle", "minihack", "minigrid", "pkg_resources"]))
        import gymnasium, nlectl
        for family, ids in nlectl.catalogue.FAMILIES.items():
            try:
                gymnasium.make(f"nlectl/{ids[0]}").reset()
            except nlectl.NlectlError as error:
                print(family, "`minigrid` extra" in error.hint)
    """
    environment = os.environ | {"NLECTL_BOXOBAN_DIR": needs("Boxoban")["levels_dir"]}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed == "MultiRoom True\nCrossing True\n"


def test_the_docs_table_has_each_familys_figures():
    page = (Path(__file__).parents[2] / "docs/minihack.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| (\w+) \| (\d+) \| ([\d, ]+) \| ([\d,\w ]+) \|", page)
    assert Counter(row[0] for row in rows) == Counter(list(FAMILIES))
    for family, count, actions, limits in rows:
        specs = [BUILT_IN[task] for task in FAMILIES[family]]
        sizes = sorted({len(spec.default("actions")) for spec in specs})
        least, most = (pick(spec.max_episode_steps for spec in specs) for pick in (min, max))
        assert (int(count), actions) == (len(specs), ", ".join(map(str, sizes)))
        assert limits == (f"{least:,}" if least == most else f"{least:,} to {most:,}")
