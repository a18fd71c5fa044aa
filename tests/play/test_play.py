import json
import shutil
import signal
import threading
from contextlib import suppress

import pytest
from corpus import DATA, press
from fault_injection import Fault, every_fault
from running import run
from terminals import Program

import nlectl
from nlectl.play.autosave import Autosave
from nlectl.play.playable import PlayableGame, new_document, playable_for
from nlectl.play.saves import Save
from nlectl.recordings import read_info
from nlectl.screen.ansi import to_text

PANIC = json.loads((DATA / "reproducers" / "panic.json").read_text())


@pytest.fixture(autouse=True)
def saves(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    return tmp_path / "nlectl" / "saves"


def saved_keys(saves):
    return [bytes.fromhex(json.loads(path.read_text())["keys"]) for path in saves.glob("*.json")]


def expect_game(program, keys, seed=1, **settings):
    game = nlectl.Game(observation_keys=["tty_chars"], **settings)
    game.reset(seed)
    lines = to_text(press(game, keys)["tty_chars"]).split("\n")
    program.wait_until(lambda: program.lines[:24] == lines)


def test_keys_colour_and_no_flicker(saves):
    with Program("play", "--seed", 1, "--character", "valkyrie", rows=24) as program:
        program.expect("Dlvl:1")
        program.type(" \033[D\033[B\033[1;2C\x18  #prx\x7f\033[Aay\rn\033p")
        keys = b" hjL\x18  #prx\bay\rn\xf0"
        expect_game(program, keys, character="valkyrie")
        colors = {cell.fg for row in program.screen.buffer.values() for cell in row.values()}
        assert len(colors) > 1
        assert program.output.count(b"\033[2J") == 1
        program.type("nS")
        assert program.finish() == 0
    assert saved_keys(saves) == [keys + b"n"]


@pytest.mark.parametrize("way", ["^C", "hang up", signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_game_can_be_resumed_however_the_player_left(way, saves):
    with Program("play", "--seed", 1) as program:
        program.expect("Dlvl:1")
        program.type(" ssi")
        expect_game(program, b" ssi")
        if way == "hang up":
            program.hang_up()
            assert program.process.wait(60) == 130
        elif way == "^C":
            program.type("\003")
            assert program.finish() == 130
        else:
            if way == signal.SIGKILL:  # the screen does not wait for the disk
                program.wait_until(lambda: saved_keys(saves) == [b" ssi"])
            program.process.send_signal(way)
            assert way == signal.SIGKILL or program.finish() == 130
    assert saved_keys(saves) == [b" ssi"]
    if way in ("^C", signal.SIGKILL):
        with Program("play", "--resume") as program:
            expect_game(program, b" ssi")


def test_a_game_that_ends_leaves_its_recording_and_no_save(saves, tmp_path):
    with Program("play", "--seed", 1, "--record", tmp_path / "game.ttyrec3.bz2") as program:
        program.expect("Dlvl:1")
        program.type(" s\033qyq" + " " * 9)
        assert program.finish() == 0
    assert not saved_keys(saves)
    assert nlectl.Game.from_reproducer(tmp_path / "game.json").death == "quit"
    assert read_info(tmp_path / "game.ttyrec3.bz2").keys >= 5
    assert (tmp_path / "game.xlogfile").read_text().endswith("ttyrecname=game.ttyrec3.bz2\n")
    again = run("play", "--random", "--record", tmp_path / "game.ttyrec3.bz2", expect=1)
    assert "exists already" in again.stderr


def test_a_save_may_be_the_reproducer_beside_the_recording(tmp_path):
    save, recording = tmp_path / "w.json", tmp_path / "w.ttyrec3.bz2"
    with Program("play", "--seed", 1, "--save", save, "--record", recording) as program:
        program.expect("Dlvl:1")
        program.type(" ssS")
        assert program.finish() == 0
    assert read_info(recording).keys >= 3
    with Program("play", "--resume", "--save", save) as program:
        expect_game(program, b" ss")


def test_a_random_agent_leaves_the_player_s_save_alone(saves):
    saves.mkdir(parents=True)
    stored, save = DATA / "formats/task-save-1.json", saves / "20260101-120000-abcd.json"
    shutil.copy(stored, save)
    assert "steps, return" in run("play", "--resume", "--random").stdout
    assert save.read_bytes() == stored.read_bytes()


@pytest.mark.parametrize("is_named_again", [True, False])
def test_a_named_save_is_kept_even_in_the_saves_folder(saves, is_named_again):
    saves.mkdir(parents=True)
    save = saves / ("20260101-120000-abcd.json" if is_named_again else "mine.json")
    nlectl.save_reproducer(new_document(1, None), save)
    with Program("play", "--resume", *(("--save", save) if is_named_again else ())) as program:
        program.expect("Dlvl:1")
        program.type(" \033qyq" + " " * 9)
        assert program.finish() == 0
    assert nlectl.Game.from_reproducer(save).death == "quit"
    (saves / "empty.json").touch()
    errors = run("play", "--resume", expect=1).stderr
    assert "warning: skipped a saved game" in errors
    assert "no saved game to resume" in errors


def begun_game(path):
    playable = PlayableGame(new_document(1, None))
    playable.begin()
    autosave = Autosave(playable, Save(path), None)

    def type_keys(keys):
        for key in keys:
            playable.press(key)
            autosave.after_key()

    return autosave, type_keys


def test_after_any_fault_the_save_loads_and_saved_is_true(tmp_path, capsys):
    path = tmp_path / "save.json"
    for fault in every_fault(persists=True):
        nlectl.save_reproducer(new_document(1, None), path)
        autosave, type_keys = begun_game(path)
        with suppress(nlectl.NlectlError), fault:
            try:
                type_keys(b" ss")
            finally:
                autosave.finish()
        is_called_saved = "Saved in" in capsys.readouterr().err
        keys = bytes.fromhex(nlectl.load_reproducer(path)["keys"])
        assert is_called_saved != fault.happened
        assert keys == b" ss" if is_called_saved else b" ss".startswith(keys)
        assert list(tmp_path.iterdir()) == [path]


def test_no_key_waits_for_a_slow_disk(tmp_path):
    is_stalled, may_go_on, waits = threading.Event(), threading.Event(), []

    def stall():
        is_stalled.set()
        waits.append(may_go_on.wait(60))

    autosave, type_keys = begun_game(tmp_path / "save.json")
    with Fault(0, ["sync"], stall):
        type_keys(b" ")
        assert is_stalled.wait(60)
        type_keys(b"sss")
        may_go_on.set()
        autosave.finish()
    assert (waits, saved_keys(tmp_path)) == ([True], [b" sss"])


def test_a_crash_leaves_a_reproducer_and_the_game_before_it(saves):
    saves.mkdir(parents=True)
    (saves / "a.json").write_text(json.dumps({**PANIC, "keys": PANIC["keys"][:-2]}))
    with Program("play", "--resume") as program:
        program.expect("Dlvl:1")
        second = Program("play", "--resume")
        with second:
            assert (second.finish(), b"another nlectl" in second.output) == (1, True)
        program.type(bytes.fromhex(PANIC["keys"][-2:]))
        assert program.finish() == 3
    (crash,) = saves.with_name("crashes").iterdir()
    assert crash.name.encode() in program.output
    with pytest.raises(nlectl.GameCrashed):
        nlectl.Game.from_reproducer(crash)
    assert saved_keys(saves) == [bytes.fromhex(PANIC["keys"][:-2])]


def test_a_line_that_wraps_leaves_no_stale_characters():
    with Program("play", "--seed", 1, "--wizard") as program:
        program.expect("Dlvl:1")
        program.type(
            " \x17blessed greased rustproof long sword named the one with a very long name"
        )
        program.expect("long name")
        assert program.lines[1] == " very long name"
        program.type("\r")
        program.expect(" - a ")
        assert program.lines[1:3] == ["", ""]


@pytest.mark.parametrize(
    ("name", "shown"), [("save-1.json", "T:3"), ("task-save-1.json", "step 2  reward -0.01")]
)
def test_stored_saves_are_still_resumed_and_written(name, shown, tmp_path):
    stored = DATA / "formats" / name
    with Program("play", "--resume", "--save", shutil.copy(stored, tmp_path)) as program:
        program.expect(shown)
        program.type("S")
        assert program.finish() == 0
    assert (
        json.loads((tmp_path / name).read_text()).items() >= json.loads(stored.read_text()).items()
    )


def test_no_color_is_obeyed(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    with Program("play", "--seed", 1) as program:
        expect_game(program, b"")
        cells = [cell for row in program.screen.buffer.values() for cell in row.values()]
        assert {cell.fg for cell in cells} == {"default"}


def test_a_small_terminal():
    with Program("play", rows=20) as program:
        assert program.finish() == 1
        assert b"it is 80x20, and NetHack needs 80x24" in program.output
    with Program("play", "--seed", 1, "--wizard") as program:
        program.expect("Dlvl:1")
        program.resize(10, 30)
        program.expect("Terminal too small")
        program.resize(24, 80)
        expect_game(program, b"", wizard=True)


def test_a_task_shows_its_reward_and_resumes():
    with Program("play", "--env", "score", "--seed", 1, rows=24) as program:
        program.expect("step 0  reward 0  return 0")
        program.type("\r\rz")
        program.expect("step 2  reward -0.01  return -0.02  z is not one of")
        program.type("S")
        assert program.finish() == 0
    with Program("play", "--resume") as program:
        program.expect("step 2  reward -0.01  return -0.02")


def test_a_random_agent(tmp_path, saves):
    result = run("play", "--random", "--seed", 3, "--record", tmp_path / "games")
    (recording,) = (tmp_path / "games").glob("*.bz2")
    assert read_info(recording).keys > 50
    with Program("play", "--random", "--seed", 3) as program:
        program.expect("20/s")
        program.type("+" * 15)
        assert program.finish() == 0
    assert result.stdout.strip().encode() in program.output
    assert not saved_keys(saves)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ((), 1, "needs a terminal"),
        (("--resume",), 1, "no saved game"),
        (("--env", "Glod"), 2, "NetHackGold-v0"),
        (("--resume", "--seed", 1), 2, "keeps its own"),
    ],
)
def test_errors(arguments, status, message):
    assert message in run("play", *arguments, expect=status).stderr


def test_an_environments_record_resumes_as_its_own_game():
    env = nlectl.envs.NetHackScore(spawn_monsters=False)
    for seed in range(5):
        env.seed(seed, 9)
        env.reset()
        resumed = playable_for(env.reproducer())
        resumed.begin()
        assert resumed.game.reproducer() == env.game.reproducer()
