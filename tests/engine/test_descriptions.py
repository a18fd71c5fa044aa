"""screen_descriptions are nle's, but they never change or crash the game."""

import ctypes
from contextlib import closing

import psutil
from blocks import words_of
from corpus import KEYS, frozen, sample
from reference import needs_the_wheel

import nlectl
from nlectl.stress.comparison import Comparer, choose_reference
from nlectl.stress.process import Target, Worker

WITH_DESCRIPTIONS = (*KEYS, "screen_descriptions")


@needs_the_wheel
def test_descriptions_are_nles():
    """They change nle's game, so they are compared while nle's two games agree."""
    nle = choose_reference("nle", None)
    with closing(Worker(Target())) as worker, closing(Comparer(worker, nle)) as comparer:
        found = {case["name"]: comparer.check(case) for case in sample(14_000)}
    assert {name: each.crash for name, each in found.items() if each.outcome != "same"} == {}
    # Once a hidden side effect has changed nle's game, a wrong description only lowers this count.
    assert sum(each.described for each in found.values()) >= 12_211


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
