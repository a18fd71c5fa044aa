import pytest
from corpus import GAMES, KEYS, checksums, frames, in_parts, moving_frames, new_game, sample

import nlectl

on_every_game = pytest.mark.parametrize("cases", in_parts(GAMES.values(), 8))
on_a_sample = pytest.mark.parametrize("cases", in_parts(sample(90_000), 8))


@on_every_game
def test_every_observation_is_nles(cases):
    for case in cases:
        game = new_game(case)
        assert checksums(frames(game, case)) == case["crc"], case["name"]
        assert game.done == case["ends"], case["name"]


@on_a_sample
def test_descriptions_do_not_change_the_game(cases):
    for case in cases:
        found = checksums(frames(new_game(case, nlectl.OBSERVATION_KEYS), case))
        assert found == case["crc"], case["name"]


@on_a_sample
def test_observing_less_does_not_change_the_game(cases):
    few = ("glyphs", "blstats", "message")
    for case in cases:
        less, more = (checksums(frames(new_game(case, keys), case), few) for keys in (few, KEYS))
        assert less == more, case["name"]


@on_a_sample
def test_a_game_can_move_to_another_block_at_every_step(cases):
    for case in cases:
        games = [new_game(case) for _ in range(3)]
        assert checksums(moving_frames(games, case)) == case["crc"], case["name"]
