"""Resets that begin from an image of an earlier game's setup, against resets that have none."""

import bz2
import itertools
import random

import pytest
from corpus import frozen, press

import nlectl
from nlectl import OBSERVATION_KEYS, Game, Seeds
from nlectl.defaults import DEFAULT_HANG_BUDGET
from nlectl.loader import library
from nlectl.recordings.episode_files import NumberedFiles
from nlectl.recordings.recorder import Recorder

WALK = bytes(random.Random(0).choices(b"hjklyubns ", k=40)) + b"\x1b\\ \x1b\x18"
THREE_KEYS = ("glyphs", "blstats", "message")
_budgets = itertools.count(DEFAULT_HANG_BUDGET + 1)


def unlike_any(**settings):
    """Settings that no other game has had, and that therefore have no image yet."""
    return {"hang_budget": next(_budgets), **settings}


def reset_often(game):
    for seed in range(12):
        game.reset(Seeds(seed, seed, seed if seed % 2 else None))
    return game


def played(game, seeds):
    first = frozen(game.reset(seeds))
    press(game, WALK)
    return first, frozen(game.observation), game.checksum


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"character": "@", "wizard": True, "wizkit": ["3 tins"], "reveal": True},
        {"options": ["fruit:kiwi", "symset:DECgraphics", "name:Ada-val-dwa"], "character": None},
        {"start": nlectl.Start(level="oracle"), "hide_identities": True},
    ],
)
def test_an_image_changes_no_game(settings):
    shared = unlike_any(**settings)
    for keys in (THREE_KEYS, OBSERVATION_KEYS):
        reset_often(Game(observation_keys=keys, **shared)).close()
        game = Game(observation_keys=keys, **shared)
        for seeds in (Seeds(50, 50), Seeds(51, 7), Seeds(52, 52, 9)):
            fresh = Game(observation_keys=keys, **unlike_any(**settings))
            assert played(game, seeds) == played(fresh, seeds)


def test_a_game_with_its_own_symbols_takes_no_other_games_image():
    settings = unlike_any(
        options=["symset:plain", "nolegacy"], observation_keys=["chars", "blstats"]
    )
    usual = reset_often(Game(**settings))
    symbols = library().read("symbols").replace(b"start: plain", b"start: plain\n\tS_human: &")
    own = Game(data_files={"symbols": symbols}, **settings)
    x, y = usual.reset(1)["blstats"][:2]
    assert (usual.observation["chars"][y, x], own.reset(1)["chars"][y, x]) == tuple(b"@&")


def test_a_later_recording_still_has_the_opening_screen(tmp_path):
    game = Game(**unlike_any())
    recorder = Recorder([game], NumberedFiles(tmp_path))
    reset_often(game)
    recorder.close()
    recordings = [bz2.decompress(path.read_bytes()) for path in tmp_path.glob("*.bz2")]
    assert [b"Copyright" in recording for recording in recordings] == [True] * 12


def test_completion_is_each_games_own(tmp_path):
    rc = tmp_path / "rc"
    rc.write_text("AUTOCOMPLETE=zap,!pray\n")

    def completed(game, start):
        game.reset(1)
        return game.send(f"\x1b#{start}")["tty_chars"][0].tobytes().decode().strip("# ")

    changed, usual = (
        Game(options=[*o, "nolegacy"], observation_keys=["tty_chars"]) for o in ([f"@{rc}"], [])
    )
    assert [completed(changed, start) for start in ("za", "pr", "lo")] == ["zap", "pr", "loot"]
    assert [completed(usual, start) for start in ("za", "pr", "lo")] == ["za", "pray", "loot"]
