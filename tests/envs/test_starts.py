"""Episodes that begin at a start, a snapshot or a reproducer."""

import collections
import copy
import json
import pickle

import gymnasium
import numpy as np
import pytest
from rooms import NAVIGATION, room

import nlectl
from nlectl import Start, tables

SCORE, SCOUT = "nlectl/NetHackScore-v0", "nlectl/NetHackScout-v0"
KEYS = {"observation_keys": ("glyphs", "blstats", "message")}
DEPTH, TIME = tables.NLE_BL_DEPTH, tables.NLE_BL_TIME


def played(task=SCORE, steps=40, seed=1, **arguments):
    env = gymnasium.make(task, **KEYS, **arguments)
    env.reset(seed=seed)
    for action in np.random.default_rng(0).integers(1, 9, steps):
        env.step(action)
    return env


def every_kind(tmp_path):
    env = played(starts=[Start(4, "sam", experience_level=9)])
    record = env.unwrapped.reproducer()
    nlectl.save_reproducer(record, tmp_path / "start.json")
    snapshot = nlectl.snapshot(env)
    kinds = [snapshot, pickle.loads(pickle.dumps(snapshot)), env.unwrapped.game.snapshot(), record]
    return env, [*kinds, tmp_path / "start.json", str(tmp_path / "start.json")]


def test_the_first_action_is_not_paid_for_the_start():
    for task in (SCORE, SCOUT):
        env = gymnasium.make(task, **KEYS, penalty_step=0)
        _, info = env.reset(seed=1, options={"start": Start(25, experience_level=10)})
        assert (info["depth"], info["start"], info["seed"]) == (25, -1, 1)
        assert info["score"] > 1000
        assert env.step("more")[1] == 0


def test_a_start_that_is_an_option_lasts_for_one_episode():
    env = gymnasium.make(SCORE, **KEYS)
    assert "start" not in env.reset(seed=1)[1]
    first = env.unwrapped.reproducer()
    env.reset(seed=1, options={"start": Start(5, "val")})
    env.reset(seed=1)
    assert env.unwrapped.reproducer() == first


def test_each_kind_of_stored_game_is_the_same_start(tmp_path):
    source, kinds = every_kind(tmp_path)
    records = []
    for start in kinds:
        env = gymnasium.make(SCORE, **KEYS, starts=[start], max_episode_steps=5)
        observation, info = env.reset(seed=7)
        assert (observation["glyphs"] == source.unwrapped.game.observation["glyphs"]).all()
        assert (info["start"], info["seed"], info["depth"]) == (0, 7, 4)
        assert [env.step("search")[3] for _ in range(5)] == [False] * 4 + [True]
        records.append(env.unwrapped.reproducer())
    assert all(record == records[0] for record in records)
    assert records[0]["actions"] == (b"s" * 5).hex()
    assert len(records[0]["automatic_keys"]) == len(records[0]["keys"]) // 2 - 5
    assert nlectl.Game.from_reproducer(json.loads(json.dumps(records[0]))).reproducer()["checksum"]


def test_a_snapshot_has_new_random_numbers_from_the_seed():
    env = gymnasium.make(SCORE, **KEYS, starts=[nlectl.snapshot(played())])

    def future(seed):
        env.reset(seed=seed)
        return b"".join(env.step("search")[0]["glyphs"].tobytes() for _ in range(20))

    assert future(1) == future(1)
    assert len({future(seed) for seed in range(5)}) == 5


def test_a_snapshots_step_count_and_rewards_are_fresh():
    source = played(steps=0, starts=Start(9, experience_level=20))
    for _ in range(30):
        source.step("more")
    arguments = {"starts": nlectl.snapshot(source), "penalty_mode": "linear", "penalty_step": -1}
    envs = gymnasium.make_vec(SCORE, 2, **KEYS, **arguments, max_episode_steps=2)
    envs.reset(seed=0)
    steps = [envs.step([0, 0]) for _ in range(4)]
    assert [step[1][0] for step in steps] == [-1, -2, 0, -1]
    assert [step[3][0] for step in steps] == [False, True, False, False]


def test_scout_does_not_pay_for_a_level_that_was_seen_before_the_start():
    game = nlectl.Game(start=Start(2, experience_level=20))
    game.reset(3)
    game.send("\x1b\x1b<\x1b\x1b")
    env = gymnasium.make(SCOUT, **KEYS, starts=game.snapshot(), penalty_step=0)
    env.reset(seed=0)
    _, reward, _, _, info = env.step("down")
    assert (info["depth"], reward) == (2, 0)


def test_a_prompt_that_the_task_answers_is_answered_at_the_start():
    game = nlectl.Game()
    game.reset(1)
    game.send("\x1b\x1bi")
    env = gymnasium.make(SCORE, observation_keys=["misc"], starts=game.snapshot())
    assert not env.reset(seed=0)[0]["misc"].any()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_every_autoreset_draws_a_start_and_info_says_which(mode):
    starts = [Start(3, "val"), Start(6, "wiz"), nlectl.snapshot(played())]
    arguments = {**KEYS, "starts": starts, "max_episode_steps": 2}
    envs = gymnasium.make_vec(SCORE, 6, **arguments, autoreset_mode=mode)
    plain = gymnasium.make_vec(SCORE, 6, "sync", {"autoreset_mode": mode}, **arguments)
    envs.reset(seed=0), plain.reset(seed=0)
    counts = collections.Counter()
    for _ in range(40):
        observation, *_, info = envs.step([0] * 6)
        theirs, *_, their_info = plain.step([0] * 6)
        assert (observation["glyphs"] == theirs["glyphs"]).all()
        assert info["start"].tolist() == their_info["start"].tolist()
        assert info["depth"].tolist() == [(3, 6, 1)[start] for start in info["start"]]
        roles = [member.game.settings.character[:3] for member in envs.members]
        assert roles == [("val", "wiz", "mon")[start] for start in info["start"]]
        counts.update(info["start"].tolist())
    assert min(counts[start] for start in range(3)) > 40


def test_the_set_changes_while_episodes_run():
    envs = gymnasium.make_vec(SCORE, 3, **KEYS, starts=Start(2), max_episode_steps=1)
    envs.reset(seed=0)
    envs.set_starts([Start(3), Start(4)], weights=[0, 1])
    envs.set_starts(None, envs=2)
    infos = [envs.step([0] * 3)[4] for _ in range(2)]
    assert [info["depth"].tolist() for info in infos] == [[2, 2, 2], [4, 4, 1]]
    assert [info["start"].tolist() for info in infos] == [[0, 0, 0], [1, 1, -1]]


def test_weights_decide_how_often_and_one_seed_meets_every_start():
    starts = [Start(character=role) for role in ("val", "wiz", "sam")]
    env = gymnasium.make(SCORE, **KEYS, starts=starts, start_weights=[3, 0, 1], seeds=[5])
    env.reset(seed=0)
    counts = collections.Counter(env.reset()[1]["start"] for _ in range(400))
    assert (counts[1], 270 < counts[0] < 330) == (0, True)


def test_a_vector_takes_one_start_for_each():
    envs = gymnasium.make_vec(SCORE, 3, **KEYS)
    _, info = envs.reset(seed=0, options={"start": [Start(2), None, Start(9)]})
    assert info["depth"].tolist() == [2, 1, 9]
    _, info = envs.reset(options={"start": Start(5), "reset_mask": [False, True, False]})
    assert envs.step([0] * 3)[4]["depth"].tolist() == [2, 5, 9]
    with pytest.raises(nlectl.SettingsError, match="2 starts for 3"):
        envs.reset(options={"start": [Start(2)] * 2})


def test_a_seed_whose_dungeon_lacks_the_level_is_passed_over_for_the_same_start():
    envs = gymnasium.make_vec(SCORE, 60, **KEYS, starts=[Start(53), Start(2)])
    _, info = envs.reset(seed=0)
    assert info["depth"].tolist() == [(53, 2)[start] for start in info["start"]]
    assert 20 < (info["depth"] == 53).sum() < 40
    game = nlectl.Game(start=Start(53))
    game.reset(int(info["seed"][info["depth"].argmax()]))
    envs = gymnasium.make_vec(SCORE, 2, **KEYS, starts=Start(53), seeds=[1])
    with pytest.raises(nlectl.LevelError, match="no level 53"):
        envs.reset(seed=0)
    with pytest.raises(nlectl.StateError, match="begun"):
        envs.step([0, 0])
    envs.set_starts(None)
    assert envs.reset(seed=0)[1]["depth"].tolist() == [1, 1]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_has_the_episode_the_starts_and_the_environments_own_settings(duplicate):
    other = played(character="sam", options=["time"])
    env = played(starts=[Start(5, "val"), nlectl.snapshot(other)], start_weights=[1, 2])
    for _ in range(6):
        twin = duplicate(env)
        for act in (lambda e: e.step(1), lambda e: e.reset()):
            assert act(twin)[-1] == act(env)[-1]
            assert twin.unwrapped.reproducer() == env.unwrapped.reproducer()
        twin.unwrapped.set_starts(None)
        twin.reset()
        assert twin.unwrapped.game.settings == nlectl.Game().settings


def test_a_restore_brings_the_start_and_leaves_the_settings_of_later_episodes():
    snapshot = nlectl.snapshot(played(starts=[Start(5, "val")]))
    env = gymnasium.make(SCORE, **KEYS)
    env.reset(seed=0)
    ordinary = nlectl.snapshot(env)
    nlectl.restore(env, snapshot)
    assert env.step(0)[4]["start"] == 0
    nlectl.restore(env, ordinary)
    nlectl.restore(env, snapshot)
    assert (env.reset()[1]["depth"], env.unwrapped.game.settings.character[:3]) == (1, "mon")


@pytest.mark.parametrize("every", [1, 2])
def test_an_episode_from_a_start_is_recorded(tmp_path, every):
    for name, start in {"level": Start(6), "snapshot": nlectl.snapshot(played())}.items():
        folder, records = tmp_path / name, []
        env = gymnasium.make(SCORE, **KEYS, starts=start, save_ttyrec_every=every, savedir=folder)
        for seed in range(4):
            env.reset(seed=seed)
            for _ in range(3):
                env.step("search")
            records.append(env.unwrapped.reproducer())
        env.close()
        files = sorted(folder.glob("*.json"))
        assert [nlectl.load_reproducer(file) for file in files] == records[::every]
        assert len(list(folder.glob("*.bz2"))) == len(files)


def test_a_seed_that_is_passed_over_is_no_episode_of_a_recording(tmp_path):
    env = gymnasium.make(SCORE, **KEYS, starts=Start(50), save_ttyrec_every=2, savedir=tmp_path)
    seeds = [env.reset(seed=seed)[1]["seed"] for seed in range(10)]
    env.close()
    assert seeds != list(range(10))
    files = sorted(tmp_path.glob("*.json"))
    assert [nlectl.load_reproducer(file)["seed"] for file in files] == seeds[::2]
    assert len(list(tmp_path.glob("*.bz2"))) == 5


def test_starts_on_a_custom_level():
    levels = [room(3, 3), room(4, 4)]
    snapshot = nlectl.snapshot(played(NAVIGATION, 0, des_file=room(6, 2)))
    starts = [Start(character="val", experience_level=5), snapshot]
    envs = gymnasium.make_vec(NAVIGATION, 16, des_file=levels, starts=starts)
    for _ in range(2):
        observation, info = envs.reset()
        is_snapshot = info["start"] == 1
        assert ((info["level"] == -1) == is_snapshot).all()
        assert (observation["blstats"][:, tables.NLE_BL_XP] == np.where(is_snapshot, 1, 5)).all()


def finished():
    game = nlectl.Game()
    game.reset(1)
    game.send("\x1b\x1b#quit\ry" + " q" * 20)
    return game.snapshot()


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (lambda: {"starts": [5]}, r"Start\(level="),
        (lambda: {"starts": "mines:3"}, r"Start\(level="),
        (lambda: {"starts": ["missing.json"]}, "missing.json"),
        (lambda: {"starts": [{"seed": 1}]}, "not an nlectl reproducer"),
        (lambda: {"starts": [Start(items=["wand of diging"])]}, "wand of diging"),
        (lambda: {"starts": [Start(2), finished()]}, "is over"),
        (lambda: {"starts": []}, "empty"),
        (lambda: {"starts": nlectl.Archive()}, r"values\(\)"),
        (lambda: {"starts": nlectl.snapshot(played(options=["playmode:explore"]))}, "explore"),
        (lambda: {"starts": nlectl.snapshot(played(wizard=True))}, "wizard mode"),
        (lambda: {"starts": gymnasium.make(SCORE).unwrapped.snapshot()}, "before the first reset"),
        (lambda: {"starts": range(10**12)}, "limit"),
        (lambda: {"starts": [Start(2)], "start_weights": [1, 2]}, "2 weights for 1"),
        (lambda: {"starts": [Start(2)], "start_weights": [0]}, "above"),
        (lambda: {"starts": [Start(2)], "start_weights": [float("nan")]}, "finite"),
    ],
)
def test_bad_starts_are_refused_when_they_are_given(arguments, error):
    given = arguments()
    with pytest.raises(nlectl.NlectlError, match=error):
        gymnasium.make(SCORE, **given)
