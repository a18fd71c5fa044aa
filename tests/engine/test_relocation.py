"""A restore into another block changes pointers, and no data that looks like one."""

import copy

import numpy as np
import pytest
from blocks import address_of, words_of
from corpus import frozen

from nlectl import Game, Seeds

WALK = b"shsjsksl\x1b" * 8
TO_LEVEL_2 = b"\x1b\x162\r\x1b\x1b"
GENERATOR_WORDS = 514


def future(game):
    return [frozen(game.step(key)) for key in WALK + b"\x163\r" + WALK]


def like_pointers(game, count, sign):
    return np.array([sign * (address_of(game) + 8 * i + 8) % 2**64 for i in range(count)], "u8")


def random_runs(words):
    """Where each generator's state lies: a long run of large words, of which none repeats."""
    edges = np.flatnonzero(np.diff(words >> 40 != 0, prepend=False, append=False))
    runs = [slice(*pair) for pair in edges.reshape(-1, 2) if pair[1] - pair[0] >= GENERATOR_WORDS]
    return [run for run in runs if len(set(words[run] >> 48)) > GENERATOR_WORDS * 0.9]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("when", ["reset", "reseed", "step after reseed"])
def test_a_seed_that_looks_like_a_pointer_stays(when, sign):
    game = Game(wizard=True)
    seeds = Seeds(*map(int, like_pointers(game, 3, sign)))
    game.reset(seeds if when == "reset" else 1)
    if when != "reset":
        game.reseed(seeds)
    if when == "step after reseed":
        game.step(27)
    words = words_of(game)
    planted = np.isin(words, np.array([seeds.core, seeds.disp, seeds.lgen], "u8"))
    twin = copy.deepcopy(game)
    assert planted.sum() >= 3
    assert (words_of(twin)[planted] == words[planted]).all()
    assert future(twin) == future(game)


@pytest.mark.parametrize("sign", [1, -1])
def test_no_generator_is_relocated(sign):
    game = Game(observation_keys=["glyphs", "blstats", "screen_descriptions"], wizard=True)
    game.reset(Seeds(1, 2, 3))
    game.send(TO_LEVEL_2)
    words = words_of(game)
    runs = random_runs(words)
    # Core and display, a description's copy of each, and the first branch's.
    assert len(runs) >= 5
    for run in runs:
        words[run] = like_pointers(game, len(words[run]), sign)
    twin = copy.deepcopy(game)
    assert all((words_of(twin)[run] == words[run]).all() for run in runs)
    assert future(twin) == future(game)


def test_no_saved_level_is_relocated():
    game = Game(wizard=True)
    game.reset(1)
    game.send(b"\x1bE- " + b"x" * 60 + b"\r\x1b\x1b")
    words, engraved = words_of(game), int.from_bytes(b"x" * 8, "little")
    before = words == engraved
    game.send(TO_LEVEL_2)
    saved = (words == engraved) & ~before
    assert saved.any()
    words[saved] = address_of(game) + 8
    twin = copy.deepcopy(game)
    assert (words_of(twin)[saved] == words[saved]).all()


def test_no_typed_text_looks_like_a_pointer():
    """NetHack takes no control character in a line, and each form of an address has one."""
    settings = Game().settings
    for _ in range(4000):  # more than lie within one value of an address's sixth byte
        with Game.from_settings(settings, ["blstats"]) as game:
            address = address_of(game)
        if address < 1 << 40:
            pytest.skip("this system's address space is too small to choose such addresses")
        for word in (address + 1, 2**64 - address - 1):
            assert any(0 < byte < 32 for byte in word.to_bytes(8, "little")[3:6])
