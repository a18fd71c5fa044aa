"""A cache that stops working, before a program starts or under it."""

import os
import shutil
import subprocess

import pytest

from nlectl.artifacts import lookup
from nlectl.artifacts.manifest import PROGRAMS

COMPILE = """
import nlectl.levels, sys
try:
    nlectl.levels.level_settings('MAZE: "a", \\' \\'\\n' + 'GOLD: 1, random\\n' * 400)
except nlectl.NlectlError as error:
    sys.exit(f"{type(error).__name__}: {error}")
"""
# Its argument is what happens to the cache once the library is loaded.
LAZY_READS = """
import shutil, sys
import nlectl, nlectl.levels
from nlectl.loader import library
from nlectl.screen.tiles import draw_tiles

def attempt(name, action):
    try:
        action()
        print(name, "works")
    except nlectl.BuildError as error:
        print(name, error.message.removeprefix(f"{folder}/"))

folder = library().artifact.folder
if sys.argv[1] != "early":
    game = nlectl.Game()
    glyphs = game.reset(seed=1)["glyphs"]
if sys.argv[1] == "replaced":
    for name in ("lines", "tiles/monsters.txt"):
        (folder / name).write_bytes(b"another build's")
else:
    shutil.rmtree(folder.parents[1])
attempt("game", lambda: nlectl.Game().reset(seed=2))
if sys.argv[1] != "early":
    attempt("pixels", lambda: draw_tiles(glyphs))
    attempt("backtrace", lambda: nlectl.symbolize([1]))
    attempt("level", lambda: nlectl.levels.level_settings('MAZE: "a", \\' \\''))
"""
STAND_IN = """
import os, shutil, nlectl
from nle import nethack

game = nethack.Nethack(ttyrec=None)
game.reset()
shutil.rmtree(os.environ["NLECTL_CACHE_DIR"])
game.reset()
game.step(ord("s"))
try:
    nethack.Nethack(ttyrec=None)
except nlectl.BuildError as error:
    print(error)
"""


@pytest.fixture
def entry(host_artifact, tmp_path, monkeypatch):
    monkeypatch.setenv("NLECTL_CACHE_DIR", str(tmp_path / "cache"))
    return shutil.copytree(host_artifact.folder, lookup.entry_folder(host_artifact.target))


def after_mounting(script):
    """What to run a command under, so that it alone sees the script's mounts."""
    under = ("unshare", "-rm" if os.geteuid() else "-m", "sh", "-ec", f'{script}; exec "$@"', "sh")
    if not shutil.which("unshare") or subprocess.run([*under, "true"], check=False).returncode:
        pytest.skip("cannot mount anything here")
    return under


def cache_mounted(option):
    folder = '"$NLECTL_CACHE_DIR"'
    return after_mounting(
        f"mount --bind {folder} {folder}; mount -o remount,bind,{option} {folder}"
    )


def test_build_restores_the_execute_bits(build, entry):
    for name in PROGRAMS:
        (entry / name).chmod(0o640)
    assert build("--no-docker").stdout == f"{entry}\n"
    assert [(entry / name).stat().st_mode & 0o777 for name in PROGRAMS] == [0o750, 0o750]


def test_a_copy_without_execute_bits_compiles_levels(python, entry):
    (entry / "lev_comp").chmod(0o644)
    done = python("-c", COMPILE, NLECTL_LIBRARY=entry)
    assert (done.returncode, done.stderr) == (0, "")


def test_an_execute_bit_that_cannot_be_restored_is_named(python, entry):
    (entry / "lev_comp").chmod(0o644)
    done = python("-c", COMPILE, under=cache_mounted("ro"))
    assert done.stderr.startswith(f"BuildError: {entry}/lev_comp has lost its execute permission")
    assert "chmod +x" in done.stderr


@pytest.mark.parametrize("is_built", [True, False])
def test_a_noexec_cache_is_named(python, build, entry, is_built):
    if not is_built:
        shutil.rmtree(entry)
    under = cache_mounted("noexec")
    for done in python("-c", COMPILE, under=under), build("--no-docker", under=under):
        assert done.returncode == 1
        assert "mounted noexec" in done.stderr
        assert "Set NLECTL_CACHE_DIR" in done.stderr


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("early", ["game nhdat was deleted"]),
        (
            "late",
            [
                "game works",
                "pixels tiles/monsters.txt was deleted",
                "backtrace lines was deleted",
                "level lev_comp was deleted",
            ],
        ),
        (
            "replaced",
            [
                "game works",
                "pixels tiles/monsters.txt was changed",
                "backtrace lines was changed",
                "level works",
            ],
        ),
    ],
)
def test_a_program_goes_on_without_its_cache_or_says_why_not(python, entry, when, expected):
    done = python("-c", LAZY_READS, when)
    assert done.returncode == 0, done.stderr
    assert (
        done.stdout.replace(" after this process loaded the library", "").splitlines() == expected
    )


def test_the_stand_in_goes_on_without_its_cache(python, entry, tmp_path):
    (tmp_path / "program.py").write_text(STAND_IN)
    done = python("-m", "nlectl", "run", tmp_path / "program.py")
    assert done.returncode == 0, done.stderr
    assert f"{entry}/nhdat was deleted" in done.stdout
