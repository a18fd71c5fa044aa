"""What the stand-in does faster gives the same values. test_run.py runs this file."""

import gc
import importlib.util
import inspect
import itertools
import random
import subprocess
import sys
import weakref
from pathlib import Path

import gymnasium
import minihack
import numpy as np
import pytest
from minihack.tiles import GlyphMapper
from nle.env import NLE, tasks

import nlectl
from nlectl.compat.fast_minihack import speed_up
from nlectl.compat.fast_step import READS_ONLY_NUMBERS


def outcome(function, *arguments):
    try:
        result = np.asarray(function(*arguments))
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        return type(error)
    return result.shape, result.dtype, result.tobytes()


def assert_same_as_its_own(method, *arguments):
    its_own = outcome(method.__wrapped__, method.__self__, *arguments)
    assert outcome(method, *arguments) == its_own


@pytest.fixture(scope="module")
def river():
    with gymnasium.make("MiniHack-River-Monster-v0").unwrapped as env:
        env.seed(1, 1)
        env.reset()
        yield env


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("size", [(1, 1), (9, 9), (5, 11), (11, 5), (4, 4), (45, 45), (179, 179)])
def test_crops(river, monkeypatch, size):
    monkeypatch.setattr(river, "obs_crop_h", size[0])
    monkeypatch.setattr(river, "obs_crop_w", size[1])
    rng = np.random.default_rng(0)
    layouts = [((21, 79), "i2"), ((24, 80), "i1"), ((21, 79), "u1"), ((21, 79, 2), "u1")]
    for (shape, dtype), pad in itertools.product(layouts, [0, 7, -1, 2359, 0.5]):
        monkeypatch.setattr(river, "obs_crop_pad", pad)
        whole = rng.integers(1, 100, shape).astype(dtype)
        for place in [*itertools.product([0, 3, 40, 75, 78], [0, 4, 17, 20]), (79, 23)]:
            loc = np.array(place, "u1" if shape[0] == 24 else "i8")
            assert_same_as_its_own(river._crop_observation, whole, loc)
    monkeypatch.setattr(river, "obs_crop_pad", 0)
    chars = np.zeros((21, 79), "u1")
    assert not np.shares_memory(river._crop_observation(chars, np.array([40, 10])), chars)


@pytest.mark.parametrize("text", [b"", b"sink", b"a\0sink", b"sink" * 20, b"\xff", "é".encode()])
def test_searching_the_descriptions(river, text):
    frame = [array.copy() for array in river.last_observation]
    frame[river._scr_descr_index][0, 5, : len(text)] = list(text)
    for name in ["water", "boulder", "sink", "dragon", "", "\0", "r\0", "é", b"water"]:
        assert_same_as_its_own(river.screen_contains, name, frame)
    assert (river.screen_contains("water"), river.screen_contains("sink")) == (True, False)


def test_pixels(river):
    mapper, glyphs = GlyphMapper(), river.last_observation[river._glyph_index]
    for part in (
        glyphs[6:15, 30:50],
        glyphs[9:10, 30:31],
        glyphs[9:10],
        np.arange(12).reshape(3, 4),
    ):
        assert_same_as_its_own(mapper._glyph_to_rgb, part)
    shades = itertools.count()
    mapper.glyph_id_to_rgb = lambda glyph: np.full((1, 1), next(shades))
    assert mapper.to_rgb(np.zeros((2, 2), int)).tolist() == [[0, 2], [1, 3]]


def test_a_forks_changed_methods_are_left_alone(tmp_path):
    source = Path(minihack.base.__file__).read_text()
    changed = source.replace("dh = self.obs_crop_h // 2", "dh = self.obs_crop_h // 4")
    (tmp_path / "fork.py").write_text(changed.replace("del action  # Unused", "del action"))
    spec = importlib.util.spec_from_file_location("fork", tmp_path / "fork.py")
    spec.loader.exec_module(fork := importlib.util.module_from_spec(spec))
    before = dict(vars(fork.MiniHack))
    speed_up(fork.MiniHack, None)
    replaced = [name for name, value in vars(fork.MiniHack).items() if value is not before[name]]
    assert replaced == ["screen_contains"]
    assert fork.MiniHack._reward_fn not in READS_ONLY_NUMBERS
    assert minihack.MiniHack._reward_fn in READS_ONLY_NUMBERS
    assert inspect.signature(fork.MiniHack.screen_contains) == inspect.signature(
        before["screen_contains"]
    )


class Mixin(NLE):
    def _reward_fn(self, last_observation, action, observation, end_status):
        return 100 * (last_observation[self._glyph_index] != observation[self._glyph_index]).any()


class BelowScore(tasks.NetHackScore, Mixin):
    pass


class OnLevel(minihack.MiniHackNavigation):
    _reward_fn = Mixin._reward_fn


@pytest.mark.parametrize(
    ("cls", "arguments"), [(BelowScore, {}), (OnLevel, {"des_file": "quest_easy.des"})]
)
def test_a_reward_of_the_programs_own_gets_the_whole_earlier_frame(cls, arguments):
    with cls(**arguments) as env:
        env.seed(1, 1)
        env.reset()
        assert max(env.step(action)[1] for action in range(1, 5)) > 99


def test_a_hook_that_is_replaced_before_the_tasks_are_imported():
    program = """
from nle import nethack
nethack.Nethack.how_done = lambda self: nethack.ASCENDED
from nle.env import base
base.NLE._reward_fn = lambda *arguments: 5
from nle.env import tasks
for cls in (tasks.NetHackChallenge, tasks.NetHackGold):
    env = cls()
    env.reset()
    _, reward, _, _, info = env.step(0)
    print(reward == 5, info["is_ascended"])
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.split() == ["True", "True", "False", "True"]


def test_an_environment_needs_no_garbage_collection_to_be_freed():
    env = tasks.NetHackScore()
    env.reset()
    env.step(1)
    game = weakref.ref(env.nethack._pynethack)
    gc.disable()
    try:
        del env
        assert game() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("seed", range(3))
def test_the_texts_are_the_games_own_in_ascii(seed):
    """The hero names the pet and an item with a byte above 0x7F, and visits several levels."""
    texts, rng = ["message", "inv_strs", "screen_descriptions"], random.Random(seed)
    env = NLE(observation_keys=texts, actions=range(256), allow_all_modes=True, wizard=True)
    game = nlectl.Game(observation_keys=texts, wizard=True)
    env.seed(seed, seed)
    env.reset()
    game.reset(seed)
    for key in env.nethack._pynethack.game.history.keys:
        game.step(key)
    keys = b" \033\x17dagger named \xe9p\xe9e\r \033"
    for square in (b"h", b"j", b"k", b"l", b"y", b"u", b"b", b"n"):
        keys += b"Cm \033Cm%s.\xe9t\xe9\r\033\033" % square
    for level in b"472":
        keys += bytes(rng.choices(b"hjklHJKL\033", k=60)) + b"\033\x06\033\033\x16%c\r" % level
    mended = set()
    for key in keys:
        shown, expected = env.step(key)[0], game.step(key)
        for name, array in expected.items():
            assert (shown[name] == np.where(array > 0x7F, ord("?"), array)).all()
            mended |= {name} if array.max() > 0x7F else set()
            shown[name][...] = 200
    assert mended == set(texts)
