"""The release profile's shortcuts, against the debug profile, which takes none."""

from pathlib import Path

from nlectl.build.targets import host_target

PLAYER = Path(__file__).with_name("plain_path.py")


def test_shortcuts_change_no_game(python, work_folder):
    plain = work_folder(host_target().name, "debug") / "artifact"
    slow, quick = python(PLAYER, 0, 60, NLECTL_LIBRARY=plain), python(PLAYER, 0, 60)
    assert len(slow.stdout.splitlines()) == 60, slow.stderr
    assert quick.stdout.splitlines() == slow.stdout.splitlines()
