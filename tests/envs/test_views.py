"""Every kind of environment takes the views, and pays and ends as it does without them."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from rooms import NAVIGATION, room

import nlectl
from nlectl import glyphs

BOTH = {"reveal": True, "hide_identities": True}
KEYS = ("glyphs", "glyphs_crop", "chars", "tty_chars", "blstats", "screen_descriptions")
SCORE = "nlectl/NetHackScore-v0"


def known(observation):
    return int((observation["chars"] != ord(" ")).sum())


def same(one, other):
    return all(np.array_equal(one[key], other[key]) for key in one)


@pytest.mark.parametrize(
    "task",
    [
        "NetHackScout-v0",
        "NetHackStaircasePet-v0",
        "MiniHack-KeyRoom-Dark-S5-v0",
        "MiniHack-Sokoban1a-v1",
        "MiniHack-Sink-Fixed-v0",
        "MiniHack-Room-Dark-5x5-v0",
    ],
)
def test_rewards_and_endings_are_those_without_the_views(task):
    plain, viewed = (
        gymnasium.make_vec(
            f"nlectl/{task}", 4, observation_keys=KEYS, max_episode_steps=60, **views
        )
        for views in ({}, BOTH)
    )
    plain.reset(seed=1), viewed.reset(seed=1), plain.action_space.seed(1)
    for _ in range(150):
        actions = plain.action_space.sample()
        ours, theirs = viewed.step(actions), plain.step(actions)
        assert all(map(np.array_equal, ours[1:4], theirs[1:4]))
        assert np.array_equal(ours[0]["blstats"], theirs[0]["blstats"])


def test_a_vector_shows_what_a_plain_environment_and_a_replay_show():
    env = gymnasium.make(SCORE, observation_keys=KEYS, **BOTH)
    envs = gymnasium.make_vec(SCORE, 2, observation_keys=KEYS, **BOTH)
    env.reset(seed=5), envs.reset(seed=[5, 6])
    for action in np.random.default_rng(0).integers(1, 9, 60):
        shown, rows = env.step(action)[0], envs.step([action, action])[0]
        assert same(shown, {key: array[0] for key, array in rows.items()})
    record = env.unwrapped.reproducer()
    *_, (replayed, _) = nlectl.iter_frames(record, KEYS, **BOTH)
    *_, (unrevealed, _) = nlectl.iter_frames(record, KEYS)
    assert same(shown, replayed)
    assert known(shown) > known(unrevealed)


def test_an_environment_keeps_its_views_through_copies_snapshots_and_starts():
    plain, viewed = (gymnasium.make(SCORE, observation_keys=KEYS, **views) for views in ({}, BOTH))
    for env in (plain, viewed):
        env.reset(seed=2)
    heros, revealed = plain.step(1)[0], viewed.step(1)[0]
    snapshots = nlectl.snapshot(plain), nlectl.snapshot(viewed)
    for twin in (copy.deepcopy(viewed), pickle.loads(pickle.dumps(viewed))):
        assert same(nlectl.restore(twin, snapshots[0]), revealed)
    assert same(nlectl.restore(plain, snapshots[1]), heros)
    started = gymnasium.make(SCORE, observation_keys=KEYS, starts=[snapshots[0]], **BOTH)
    assert same(started.reset(seed=0)[0], revealed)


def test_pictures_renders_and_a_tasks_own_rules_see_the_view():
    class Seen(nlectl.envs.BatchTask):
        task_keys = ("chars",)

        def reward(self, before, after):
            return (after["chars"] != ord(" ")).sum(axis=(1, 2))

    env = Seen(observation_keys=["chars", "pixel"], render_mode="ansi", penalty_step=0, reveal=True)
    env.reset(seed=1)
    shown, reward, *_ = env.step("search")
    assert reward == known(shown) == len("".join(env.render().split())) > 300
    assert shown["pixel"].reshape(21, 16, 79, -1).std(axis=(1, 3)).astype(bool).sum() >= reward


def test_a_luckstone_and_a_loadstone_have_one_glyph():
    level = room()
    level.add_object("luckstone", "*", (2, 0))
    level.add_object("loadstone", "*", (3, 0))

    def stones(**views):
        shown = gymnasium.make(NAVIGATION, des_file=level, **views).reset(seed=0)[0]["glyphs"]
        return shown[glyphs.is_object(shown)].tolist()

    assert (len(set(stones())), len(set(stones(hide_identities=True)))) == (2, 1)


def test_a_recording_holds_the_heros_screen_and_a_dataset_can_reveal_it(tmp_path):
    keys = ["tty_chars"]
    with gymnasium.make(
        SCORE, observation_keys=keys, save_ttyrec_every=1, savedir=tmp_path, **BOTH
    ) as env:
        env.reset(seed=1)
        revealed = env.step("search")[0]["tty_chars"]
        env.step("search")
    plain = gymnasium.make(SCORE, observation_keys=keys)
    plain.reset(seed=1)
    heros = plain.step("search")[0]["tty_chars"]

    def last_screen(**views):
        (batch,) = nlectl.Dataset(tmp_path).batches(1, 20, keys, **views)
        return batch["tty_chars"][batch["valid"]][-1]

    assert (last_screen() == heros).all()
    assert (last_screen(reveal=True) == revealed).all()
    assert (revealed != heros).any()


def test_the_text_tells_of_a_key_behind_a_wall():
    level = nlectl.LevelGenerator(map="..|..\n..|..")
    level.set_start_pos((0, 0))
    level.add_object("skeleton key", "(", (4, 0))

    def text(**views):
        env = gymnasium.make(NAVIGATION, des_file=level, observation_keys=["text"], **views)
        return env.reset(seed=0)[0]["text"]

    assert "key 4 east" in text(reveal=True)
    assert "key" not in text()
