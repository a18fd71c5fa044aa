"""The release profile's shortcuts, against the debug profile, which takes none."""

from pathlib import Path

import pytest

PLAYER = Path(__file__).with_name("shortcut_games.py")


# In 356, naming the inventory as the hero's bones are made shows a warning. From 1000 on, crowds.
@pytest.mark.parametrize("seeds", [(300, 60), (1000, 40)])
def test_shortcuts_change_no_game(python, debug, seeds):
    slow, quick = python(PLAYER, *seeds, NLECTL_LIBRARY=debug.folder), python(PLAYER, *seeds)
    assert len(slow.stdout.splitlines()) == seeds[1], slow.stderr
    assert quick.stdout.splitlines() == slow.stdout.splitlines()
