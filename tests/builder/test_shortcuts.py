"""The release profile's shortcuts, against the debug profile, which takes none."""

from pathlib import Path

import pytest

import nlectl

PLAYER = Path(__file__).with_name("shortcut_games.py")


# In 356, naming the inventory as the hero's bones are made shows a warning. From 1000 on, crowds.
@pytest.mark.parametrize("seeds", [(300, 60), (1000, 40)])
def test_shortcuts_change_no_game(python, debug, seeds):
    slow, quick = python(PLAYER, *seeds, NLECTL_LIBRARY=debug.folder), python(PLAYER, *seeds)
    assert len(slow.stdout.splitlines()) == seeds[1], slow.stderr
    assert quick.stdout.splitlines() == slow.stdout.splitlines()


def test_a_name_that_the_game_holds_is_overwritten_even_if_no_name_is_observed():
    """In nle, naming a large inventory spoils the message about a wish that is dropped."""

    def message(*keys):
        kit = ["fumble boots", *["wand of light"] * 12]
        game = nlectl.Game(observation_keys=("message", *keys), wizard=True, wizkit=kit)
        game.reset(0)
        question = game.send("\x1b\x1bW")["message"].tobytes()
        game.send(question.partition(b"[")[2][:1] + b"\x1b\x1b\x1b")
        return game.send("\x17apple\r")["message"].tobytes().rstrip(b"\0")

    assert message() == message("inv_strs") == b"Oops!  oranges to the floor!"
