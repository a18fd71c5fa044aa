"""The release profile's shortcuts, against the debug profile, which takes none."""

from pathlib import Path

PLAYER = Path(__file__).with_name("plain_path.py")


def test_shortcuts_change_no_game(python, debug):
    seeds = (300, 60)  # in 356, naming the pack as the hero's bones are made shows a warning
    slow, quick = python(PLAYER, *seeds, NLECTL_LIBRARY=debug.folder), python(PLAYER, *seeds)
    assert len(slow.stdout.splitlines()) == 60, slow.stderr
    assert quick.stdout.splitlines() == slow.stdout.splitlines()
