"""Custom levels and other data files, on the real nle."""

import base64
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from corpus import DATA
from reference import frozen_environment, needs_the_wheel
from running import run, run_json

import nlectl
from nlectl.engine.block import stock_files
from nlectl.gamedata.nhdat import read_archive
from nlectl.levels.settings import level_settings
from nlectl.portable.stress_worker.engine import COMPARED_KEYS, SCREEN_KEYS
from nlectl.portable.stress_worker.nle_data import make_hackdir, write_archive
from nlectl.stress.process import Target, Worker
from nlectl.stress.replay import replay

INSTALLED = Path(pytest.importorskip("nle").__file__).with_name("nethackdir")
AGAINST = ("--against", "nle")
LEVEL = """\
LEVEL: "zoo"
ROOM: "ordinary", lit, (3,3), (center,center), (30,9) {
  LOOP [6] { OBJECT: random, random }
  MONSTER: ('d', "jackal"), random
  MONSTER: random, random
  FOUNTAIN: random
}
"""


def played_level(keys=""):
    game = nlectl.Game(observation_keys=(*COMPARED_KEYS, *SCREEN_KEYS), **level_settings(LEVEL))
    game.reset(seed=5)
    game.send(keys)
    return game


@needs_the_wheel
def test_the_worker_and_the_script_see_what_nlectl_sees():
    game = played_level("lllj,hhhhk,ssss")
    nlectl.save_reproducer(reproducer := game.reproducer(), "game.json")
    worker = Worker(Target("nle"))
    try:
        screen = replay(worker, reproducer).screen
    finally:
        worker.close()
    assert b"{" in screen["tty_chars"].tobytes()
    for key, seen in screen.items():
        assert (seen == game.observation[key]).all()

    script = run_json("repro", "game.json", *AGAINST)["script"]
    source = Path(script).read_text()
    assert "nlectl" not in source
    dump = "__import__('pickle').dump(dict(zip(OBSERVED, play())), open('seen', 'wb'))\n"
    source = source.replace("game.close()\n", dump)
    subprocess.run([sys.executable, "-c", source], env=frozen_environment(), check=True)
    seen = pickle.loads(Path("seen").read_bytes())
    assert seen == {key: game.observation[key].tobytes() for key in seen}


@needs_the_wheel
def test_a_crash_in_a_reset_is_found_and_replayed_and_nle_is_only_read():
    def installation():
        return {path: path.stat().st_mtime_ns for path in [INSTALLED, *INSTALLED.rglob("*")]}

    before = installation()
    command = ("stress", "--des", DATA / "divide-by-zero.des", "--trials", 1, *AGAINST)
    (finding,) = run_json(*command, expect=3)["findings"]
    result = run_json("repro", finding["reproducer"], *AGAINST, expect=3)
    assert finding["signature"] == result["signature"] == "fault in rnd"
    alone = subprocess.run([sys.executable, result["script"]], capture_output=True, check=False)
    assert b"Floating" in alone.stderr
    assert installation() == before


@pytest.mark.parametrize(
    ("offset", "cause"),
    [(2, "another version"), (8, "other features"), (16, "number of monsters"), (32, "sizes")],
)
@pytest.mark.parametrize("name", ["dungeon", "mylevel.lev"])
def test_a_file_for_another_game_is_refused(name, offset, cause, tmp_path):
    files = level_settings(LEVEL)["data_files"]
    changed = bytearray(files[name])
    changed[offset] ^= 1
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        make_hackdir(INSTALLED, tmp_path, files | {name: bytes(changed)})


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../escape", "reads no file named '../escape'"),
        ("mylevel.lev", "'mylevel.lev' is not a compiled file"),
        ("nhdat", "not a NetHack data archive"),
    ],
)
def test_a_refusal_is_an_error_and_no_other_level(name, cause):
    reproducer = played_level().reproducer()
    reproducer["data_files"][name] = base64.b64encode(b"text").decode()
    Path("game.json").write_text(json.dumps(reproducer))
    assert cause in run("repro", "game.json", *AGAINST, expect=2).stderr


def test_a_name_is_no_path(tmp_path):
    (folder := tmp_path / "hackdir").mkdir()
    level = stock_files()["oracle.lev"]
    names = ["../up.lev", f"{tmp_path}/absolute.lev"]
    make_hackdir(INSTALLED, folder, dict.fromkeys(names, level))
    assert sorted(tmp_path.rglob("*")) == [folder, folder / "nhdat"]
    archive = read_archive((folder / "nhdat").read_bytes())
    assert [archive[name] for name in names] == [level, level]


def test_a_given_archive_replaces_nles_and_a_given_file_hides_its_own(tmp_path):
    given = {"nhdat": write_archive({"help": b"old", "hh": b""}), "help": b"new"}
    make_hackdir(INSTALLED, tmp_path, given)
    assert read_archive((tmp_path / "nhdat").read_bytes()) == {"help": b"new", "hh": b""}


def test_missing_files_are_left_out_of_nles_archive(tmp_path):
    make_hackdir(INSTALLED, tmp_path, {"missing": b"rumors epitaph"})
    whole, kept = (read_archive((each / "nhdat").read_bytes()) for each in (INSTALLED, tmp_path))
    assert whole.keys() - kept.keys() == {"rumors", "epitaph"}
