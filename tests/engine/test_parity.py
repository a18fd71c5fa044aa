import itertools

import pytest
from corpus import GAMES, KEYS, checksums, frames, new_game

import nlectl

pytestmark = pytest.mark.parametrize("case", GAMES.values(), ids=GAMES)


def test_every_observation_is_nles(case):
    game = new_game(case)
    assert checksums(frames(game, case)) == case["crc"]
    assert game.done == case["ends"]


def test_descriptions_do_not_change_the_game(case):
    assert checksums(frames(new_game(case, nlectl.OBSERVATION_KEYS), case)) == case["crc"]


def test_observing_less_does_not_change_the_game(case):
    few = ("glyphs", "blstats", "message")
    assert checksums(frames(new_game(case, few), case), few) == checksums(
        frames(new_game(case, KEYS), case), few
    )


def test_a_game_can_move_to_another_block_at_every_step(case):
    def moving_frames():
        games = itertools.cycle([new_game(case) for _ in range(3)])
        game = next(games)
        yield game.reset(seed=case["seed"])
        for key in bytes.fromhex(case["keys"]):
            snapshot, game = game.snapshot(), next(games)
            game.restore(snapshot)
            frame = game.step(key)
            if game.done:
                return
            yield frame

    assert checksums(moving_frames()) == case["crc"]
