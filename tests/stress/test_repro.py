import json
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from corpus import DATA
from running import run, run_json
from terminals import Program

import nlectl
from nlectl.defaults import DEFAULT_OPTIONS
from nlectl.stress.process import Target, Worker
from nlectl.stress.replay import replay

CASES = DATA / "reproducers"
PANIC = CASES / "panic.json"


def write(document, name="game.json"):
    Path(name).write_text(json.dumps(document))
    return name


def test_a_crash_shows_its_name_backtrace_and_screen():
    result = run_json("repro", PANIC, expect=3)
    assert (result["kind"], result["signature"]) == ("panic", "panic in wiz_panic")
    assert {"function": "wiz_panic", "file": "nethack/src/cmd.c", "line": 1007} in result[
        "backtrace"
    ]
    assert "Dlvl:1" in run("repro", PANIC, expect=3).stdout


def test_a_game_that_survives():
    result = run_json("repro", CASES / "high-byte-in-message.json", "--minimize")
    assert (result["kind"], result["signature"], result["backtrace"]) == (None, None, [])


def test_a_hang_is_named_after_its_loop():
    result = run_json("repro", CASES / "engulfed-nymph-loop.json", expect=3)
    assert result["signature"] == "hang in steal_it"


def test_minimize_keeps_the_signature_and_the_original():
    panic = nlectl.load_reproducer(PANIC)
    noise = b"hjkl\x1bs\x1bi \x1b" * 30
    keys = noise + bytes.fromhex(panic["keys"]) + noise
    name = write({**panic, "keys": keys.hex(), "reseeds": [{"at": 9, "seed": 4}]})
    before = Path(name).read_text()
    result = run_json("repro", name, "--minimize", expect=3)
    smallest = nlectl.load_reproducer(result["minimized"])
    assert (smallest["keys"], smallest["signature"]) == (panic["keys"], "panic in wiz_panic")
    assert "reseeds" not in smallest
    assert Path(name).read_text() == before


def test_minimize_keeps_only_the_settings_that_the_crash_needs():
    """The Bell in the kit makes the wished one a second. Only the rc file binds v to the wish."""
    needed = {"wizard": True, "strict": True, "rc": "BINDINGS=v:wizwish"}
    spare = {"options": [*DEFAULT_OPTIONS, "fruit:kiwi"], "spawn_monsters": False}
    game = {"format": 1, "seed": 1, "keys": b"vBell of Opening\r".hex(), **needed, **spare}
    game |= {"wizkit": ["apple", "Bell of Opening", "pear"], "observations": ["chars"]}
    result = run_json("repro", write(game), "--minimize", expect=3)
    smallest = nlectl.load_reproducer(result["minimized"])
    assert smallest["signature"] == "impossible in addinv_core1"
    assert smallest.items() >= needed.items()
    assert smallest["wizkit"] == ["Bell of Opening"]
    assert not smallest.keys() & {*spare, "observations"}


@pytest.mark.parametrize(
    ("change", "field"),
    [({"format": 4}, "format"), ({"keys": "zz"}, "keys"), ({"seed": "1"}, "seed")],
)
def test_a_bad_file_names_the_field(change, field):
    name = write({**nlectl.load_reproducer(PANIC), **change})
    assert f'"{field}"' in run("repro", name, expect=1).stderr


def test_text_from_the_file_is_escaped():
    hostile = {"signature": "\x1b[2J", "kind": [1], "player_name": "a'''\"\\"}
    name = write({**nlectl.load_reproducer(PANIC), **hostile, "keys": ""})
    assert "\x1b" not in run("repro", name, "--against", "nle").stdout
    assert "survived" in subprocess.check_output([sys.executable, "game.nle.py"], text=True)


def test_play_starts_just_before_the_crash(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    last_key = bytes.fromhex(nlectl.load_reproducer(PANIC)["keys"])[-1:]
    with Program("repro", PANIC, "--play") as program:
        program.expect("crashes the game from here (panic)")
        program.type(last_key)
        assert program.finish() == 3
    assert "no other flag" in run("repro", PANIC, "--play", "--json", expect=2).stderr


def test_wizlevelport_play_continues_from_the_level(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with Program("wizlevelport", 10, "--reveal", "--play") as program:
        program.expect("Dlvl:10")
        program.type("s")
        program.expect("T:2")
        program.type("S")
        assert program.finish() == 0


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_the_debugger_stops_at_the_crash():
    session = run("repro", PANIC, "--debugger", expect=3, DEBUGINFOD_URLS="").stdout
    assert "wiz_panic" in session.partition("Breakpoint 1,")[2]


def test_no_debugger():
    assert "gdb or lldb" in run("repro", PANIC, "--debugger", expect=1, PATH="/none").stderr


def test_the_known_crashes_do_what_they_record():
    paths = sorted((DATA.parents[1] / "docs/crashes").glob("*.json"))
    listed = (DATA.parents[1] / "docs/known-crashes.md").read_text()
    assert paths
    with closing(Worker(Target())) as worker:
        for path in paths:
            reproducer = nlectl.load_reproducer(path)
            crash = replay(worker, reproducer).crash
            if path.name.startswith("undefined"):  # tests/builder/test_profiles.py has that build
                assert crash is None
            else:
                assert crash.signature == reproducer["signature"]
            assert path.name in listed


def test_the_observations_that_a_finding_names_are_computed():
    """nle draws random numbers to describe what a hallucinating hero sees."""
    game = nlectl.Game(wizard=True, wizkit=["potion of hallucination"])
    game.reset(281)
    game.send(b"\x1b\x1bqk\x1b\x1b" + b"s\x1b" * 5)
    plain = game.reproducer()
    noted = {**plain, "observations": ["screen_descriptions", "prompt"]}
    assert nlectl.Game.from_reproducer(noted).observation["screen_descriptions"].any()
    with closing(Worker(Target("nle"))) as worker:
        first, again, other = (
            replay(worker, record).screen["tty_chars"].tobytes() for record in (plain, plain, noted)
        )
    assert first == again != other
    run("repro", write(noted), "--against", "nle")
    assert '"tty_chars", "screen_descriptions"]' in Path("game.nle.py").read_text()


@pytest.mark.parametrize("value", ["glyphs", ["pixels"], [["glyphs"]]])
def test_a_bad_list_of_observations_is_refused(value):
    with pytest.raises(nlectl.FormatError, match='the field "observations"'):
        nlectl.load_reproducer(write({**nlectl.load_reproducer(PANIC), "observations": value}))
