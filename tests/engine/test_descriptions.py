"""screen_descriptions are nle's, but they never change or crash the game."""

import ctypes
import sys

import psutil
import pytest
from blocks import words_of
from corpus import GAMES, KEYS, frames, frozen, new_game
from nle_side import checksums
from reference import needs_the_wheel, on_nle

import nlectl

WITH_DESCRIPTIONS = (*KEYS, "screen_descriptions")


def nle_call(case):
    parts = zip(("role", "race", "align", "gender"), case["character"].split("-"), strict=False)
    options = [f"{name}:{value}" for name, value in parts] if case["wizard"] else []
    return {
        "seeds": (case["seed"], case["seed"], None),
        "keys": bytes.fromhex(case["keys"])[:700],
        "observation_keys": WITH_DESCRIPTIONS,
        "playername": f"Agent-{case['character']}",
        "options": [*nlectl.DEFAULT_OPTIONS, *options],
        "wizard": case["wizard"],
    }


@needs_the_wheel
def test_descriptions_are_nles():
    """They change nle's game, so they are compared while nle's two games agree."""
    compared = 0
    results = on_nle("raw_game", [nle_call(case) for case in GAMES.values()])
    for case, theirs in zip(GAMES.values(), results, strict=True):
        ours = map(checksums, frames(new_game(case, WITH_DESCRIPTIONS), case))
        for index, (mine, nles) in enumerate(zip(ours, theirs, strict=False)):
            if any(mine[key] != nles[key] for key in KEYS):
                break
            assert mine == nles, (case["name"], index)
            compared += 1
    assert compared > 10_000


def played(game, keys):
    return [frozen({name: seen[name] for name in KEYS}) for seen in map(game.step, keys)]


def with_and_without(**settings):
    return [nlectl.Game(observation_keys=keys, **settings) for keys in (WITH_DESCRIPTIONS, KEYS)]


def description(game, x, y):
    return nlectl.text(game.observation["screen_descriptions"][y, x])


def test_a_hallucinated_scroll_that_has_no_name_is_described():
    """While wizard mode identifies things, NetHack's own look would copy a null name."""
    games = with_and_without(wizard=True, wizkit=["potion of hallucination"])
    for game in games:
        game.reset(281)
    keys = b"\x1b\x1bqk\x1b\x1bs\x1b\t\x1bs\x1b\t\x1b"
    assert played(games[0], keys) == played(games[1], keys)
    shown = games[0].observation
    assert shown["screen_descriptions"][shown["chars"] != ord(" ")][:, 0].all()
    assert played(games[0], b"s\x1b" * 20) == played(games[1], b"s\x1b" * 20)


@pytest.mark.skipif(sys.platform != "linux", reason="psutil lists mappings only on Linux")
def test_a_description_that_faults_is_left_out_and_the_game_goes_on():
    game, plain = with_and_without(character="val-hum-law-fem")
    for each in (game, plain):
        each.reset(1)
        each.send(b"\x1b")
    x, y = game.observation["blstats"][:2]
    assert description(game, x, y).startswith("human valkyrie")

    # Of all that happens below, only the hero's description reads the name of her race.
    words = words_of(game)
    for part in psutil.Process().memory_maps(grouped=False):
        if part.path.endswith("libnethack.so") and part.perms.startswith("r"):
            start, end = (int(address, 16) for address in part.addr.split("-"))
            for index in ((words >= start) & (words < end)).nonzero()[0]:
                if ctypes.string_at(int(words[index])) == b"human":
                    words[index] = 8
    keys = b"\x12" + b"s\x1b" * 20 + b"\x12"
    assert played(game, keys) == played(plain, keys)
    assert description(game, x, y) == ""
    assert game.observation["screen_descriptions"].any()


def test_descriptions_spend_none_of_the_hang_budget():
    def least_budget(keys):
        low, high = 1, 1 << 22
        while low < high:
            budget = (low + high) // 2
            try:
                game = nlectl.Game(observation_keys=keys, hang_budget=budget)
                game.reset(1)
                high = budget
            except nlectl.GameCrashed:
                low = budget + 1
        return low

    assert least_budget(["glyphs", "screen_descriptions"]) == least_budget(["glyphs"])
