import json
from contextlib import closing

import pytest
from running import run
from terminals import Program

import nlectl
from nlectl.engine.controls import render_as_real_terminal
from nlectl.engine.settings import RcFile
from nlectl.play.keys import to_game_key
from nlectl.play.own_options import base_options, find_rc_files
from nlectl.recordings.episode_files import files_beside
from nlectl.recordings.reader import Reader
from nlectl.recordings.recorder import Recorder
from nlectl.recordings.timeline import END, Timeline
from nlectl.screen.ansi import to_text
from nlectl.screen.symbol_sets import readable

RC = """\
OPTIONS=windowtype:tty,!legacy,role:Valkyrie,race:dwarf,number_pad:3,symset:DECgraphics
OPTIONS=hpmon,menucolors,statushilites
MENUCOLOR=" [+][0-9] (long|short) sword"=green&underline
OPTIONS=hilite_status:hitpoints/always/red&inverse
BIND=v:inventory
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("NLECTL_LIBRARY", str(nlectl.loader.library().artifact.folder))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.delenv("NETHACKOPTIONS")
    monkeypatch.delenv("HACKOPTIONS", raising=False)
    (tmp_path / ".nethackrc").write_text(RC)
    return tmp_path


def saved(home):
    (path,) = (home / "nlectl" / "saves").glob("*.json")
    return json.loads(path.read_text())


def cell_at(program, words):
    row = next(row for row, line in enumerate(program.lines) if words in line)
    return program.screen.buffer[row][program.lines[row].index(words)]


def test_a_players_own_file_is_found_shown_and_saved(home):
    with Program("play") as program:
        program.expect("Press a key")
        assert "Options from ~/.nethackrc" in program.lines[0]
        assert program.lines[1] == "warning: ~/.nethackrc, line 2: Unknown option 'hpmon'"
        program.type("x")
        program.expect("Stripling")
        program.expect("┌")
        program.type("\033")
        program.wait_until(lambda: saved(home)["keys"] == "1b")
        program.type("v")
        program.expect("long sword")
        sword = cell_at(program, "long sword")
        assert (sword.fg, sword.underscore) == ("green", True)
        program.type(" ")
        program.wait_until(lambda: not any("long sword" in line for line in program.lines))
        health = cell_at(program, "HP:")
        assert (health.fg, health.reverse) == ("red", True)
        program.type("\033[A")
        program.wait_until(lambda: saved(home)["keys"] == b"\x1bv 2".hex())
        program.type("\x03")
        program.finish()
    (home / ".nethackrc").unlink()
    with Program("play", "--resume") as program:
        program.expect("┌")
        assert b"warning" not in program.output


@pytest.mark.parametrize("flags", [["--no-rc"], ["--seed", 1]], ids=["no rc", "seed"])
def test_some_flags_leave_it_unread(home, flags):
    with Program("play", *flags, "--option", "name:Al", "--option", "name:Bo") as program:
        program.expect("Bo the Candidate")
    assert saved(home)["options"] == ["name:Bo", "name:Al", *nlectl.DEFAULT_OPTIONS]
    assert "rc" not in saved(home)


def test_a_task_keeps_its_own_options_and_actions(home):
    flags = "play", "--random", "--env", "Room-5x5", "--rc", home / ".nethackrc"
    assert "number_pad changes" in run(*flags, expect=2).stderr
    played = run(*flags, "--option", "number_pad:0", "--save", home / "game.json")
    assert "line 2" in played.stderr
    game = nlectl.Game.from_reproducer(home / "game.json")
    assert (game.settings.rc, game.settings.character) == (RC, "")
    assert "pettype:none" in game.settings.options


@pytest.mark.parametrize(
    ("value", "names"),
    [
        ("", ["~/.nethackrc"]),
        ("time,!color", ["~/.nethackrc", "NETHACKOPTIONS"]),
        ("@other.rc", ["other.rc"]),
        ("other.rc", ["other.rc"]),
        ("{home}/other.rc", ["{home}/other.rc"]),
        ("/dev/null", []),
    ],
)
def test_the_variable_is_a_file_or_a_list(home, monkeypatch, value, names):
    (home / "other.rc").write_text("OPTIONS=time")
    monkeypatch.chdir(home)
    monkeypatch.setenv("NETHACKOPTIONS", value.format(home=home))
    files = find_rc_files()
    assert [file.name for file in files] == [name.format(home=home) for name in names]
    assert ("color" in base_options(files)) == ("!color" not in value)


def test_a_mistake_in_the_variable_is_a_warning(monkeypatch):
    monkeypatch.setenv("NETHACKOPTIONS", "@nowhere")
    with pytest.warns(nlectl.OptionsWarning, match="cannot read nowhere"):
        assert [file.name for file in find_rc_files()] == ["~/.nethackrc"]
    monkeypatch.setenv("NETHACKOPTIONS", "flying,role:sam,race:human")
    with pytest.warns(nlectl.OptionsWarning, match="\nNETHACKOPTIONS: Unknown option 'flying'$"):
        game = nlectl.Game(options=find_rc_files())
    assert "Samurai" in nlectl.text(game.reset(1)["message"])


def arrows_game(*options):
    game = nlectl.Game(observation_keys=["blstats", "misc"], options=["!legacy", *options])
    game.reset(1)
    game.send("\x1b")
    return game


def positions(game):
    start, found = game.snapshot(), []
    for way in "left home up page-up right page-down down end".split():
        for key in (way, f"shift-{way}"):
            game.restore(start)
            found.append(game.step(to_game_key(key, game))["blstats"][:2].tolist())
    return found


@pytest.mark.parametrize("mode", [1, 2, 3, 4, -1])
def test_arrows_walk_and_run_alike_under_every_number_pad(mode):
    usual = positions(arrows_game())
    assert len(set(map(tuple, usual))) > 6
    assert positions(arrows_game(f"number_pad:{mode}")) == usual


@pytest.mark.parametrize(
    ("option", "typed", "key", "expected"),
    [
        ("", "\x04", "shift-up", "k"),
        ("", "\x04", "center", "."),
        ("", "F", "left", "h"),
        ("", "20", "left", "h"),
        ("", "e", "left", None),
        ("", "#", "left", None),
        ("", "i", "down", ">"),
        ("menu_previous_page:>,menu_next_page:<", "i", "down", "<"),
        ("number_pad", "n20", "left", None),
        ("number_pad", "\x04", "left", "4"),
        ("number_pad", ";", "up", "8"),
    ],
)
def test_an_arrow_suits_what_the_game_waits_for(option, typed, key, expected):
    game = arrows_game(option, "!verbose")
    game.send(typed)
    assert to_game_key(key, game) == (expected and ord(expected))


def test_the_rogue_levels_own_symbols_are_shown_and_replayed(tmp_path):
    rc = RcFile(
        "", "OPTIONS=!legacy,color,!autopickup,!pet,symset:DECgraphics,roguesymset:RogueEpyx"
    )
    keys = ["chars", "tty_chars", "message"]
    game = nlectl.Game(observation_keys=keys, options=[rc], wizard=True)
    render_as_real_terminal(game)
    files = files_beside(tmp_path / "game.ttyrec3.bz2")
    recorder = Recorder([game], lambda game, episode: files)
    game.reset(1)
    game.teleport("rogue")
    game.send("\x1b\x06\x1b")
    for wish, way in (("scroll of light", "l"), ("100 gold", "k")):
        letter = nlectl.text(game.send(f"\x17{wish}\r")["message"])[0]
        game.send(f"\x1bd{letter}\x1b{way}\x1b")
    recorder.close()
    shown = readable(game)
    screen = to_text(shown["tty_chars"]).split("\n")
    assert screen[1:22] == to_text(shown["chars"]).split("\n")
    assert set("☺♫☼╔═") <= set("".join(screen))
    with closing(Timeline(Reader(files.ttyrec))) as timeline:
        timeline.seek(END)
        assert to_text(timeline.screen().chars).split("\n") == screen
