import json
import re
import signal
import subprocess

import numpy as np
import pyte
import pytest
from PIL import Image, ImageSequence
from running import run, run_json
from terminals import Program
from ttyrecs import SAMPLES, counting, nle_arrays, record, sample

import nlectl
from nlectl.recordings.episode_files import NumberedFiles
from nlectl.recordings.recorder import Recorder
from nlectl.screen.ansi import to_text

HOSTILE = b"a\033]0;title\007\033]52;c;eA==\007\033[6n\033[?1000h\033P+q\033\\\x9b5n\033[21tb"


@pytest.fixture
def slow(tmp_path):
    """Frames an hour apart, so that only keys move it."""
    (tmp_path / "slow").write_bytes(counting(1500, gap=3600))
    return tmp_path / "slow"


def test_info_from_stdin():
    with sample("own").open("rb") as file:
        info = run_json("replay", "-", "--info", stdin=file)
    expected = {"version": 3, "output_records": 204, "keys": 200, "final_score": 0}
    assert info.items() >= {**expected, "truncated": False}.items()


def test_a_frame_as_text_and_a_warning():
    result = run("replay", sample("cut_header"), "--frame", 0)
    assert result.stdout.strip() == "hi"
    assert "warning" in result.stderr
    assert "byte 15" in result.stderr
    screens = {to_text(chars) for chars in nle_arrays(sample("own"), 3)["tty_chars"]}
    assert run("replay", sample("own"), "--frame", -9).stdout[:-1] in screens


def test_an_empty_file_is_a_warning():
    assert "is empty" in run("replay", sample("empty")).stderr
    assert "is empty" in run("replay", sample("empty"), "--frame", -1, expect=1).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ((sample("neg_len"),), 1, "negative length"),
        ((sample("own"), "--frame", 204), 1, "its frames are 0 to 203"),
        ((sample("own"), "--frame", 10**23), 1, "its frames are 0 to 203"),
        ((sample("own"), "--export", "x.mp4"), 2, ".cast, .gif or .png"),
        ((sample("own"), "--speed", "nan"), 2, "above 0"),
    ],
)
def test_errors(arguments, status, message):
    result = run("replay", *arguments, expect=status)
    assert result.stdout == ""
    assert message in result.stderr


def test_exports(slow, tmp_path):
    for name in ("a.cast", "a.gif", "a.png"):
        arguments = ("--start", 5, "--end", 9, "--max-idle", 1, "-s", 2)
        run("replay", slow, *arguments, "--export", tmp_path / name)
    header, *events = map(json.loads, (tmp_path / "a.cast").read_text().splitlines())
    assert header == {"version": 2, "width": 80, "height": 24}
    screen = pyte.Screen(80, 24)
    for index, (time, kind, output) in enumerate(events):
        pyte.Stream(screen).feed(output)
        assert (time, kind, screen.display[0].rstrip()) == (index / 2, "o", f"count {5 + index}.")
    with Image.open(tmp_path / "a.gif") as gif:
        frames = [(f.info["duration"], f.convert("RGB")) for f in ImageSequence.Iterator(gif)]
    assert [duration for duration, _ in frames] == [500] * 4 + [2000]
    assert np.array_equal(frames[-1][1], Image.open(tmp_path / "a.png"))
    assert not np.array_equal(frames[-1][1], frames[-2][1])


def test_the_keys(slow):
    with Program("replay", slow, "--start", 3, "-i") as program:
        program.expect("frame 3  key j (S)  score 30  1x")
        for keys, frame in [
            ("..,", 4), ("\033[C", 14), ("\033[A\033[D", 104), ("l", 200), ("hh", 0),
            ("g1234\r", 1234), ("\033[6~", 234), ("\033[F", 1499), ("\033[H", 0),
        ]:  # fmt: skip
            program.type(keys)
            program.expect(f"score {10 * frame}  1x  paused")
            assert program.lines[0] == f"count {frame}."
        for keys, speed in [("+f", "4x"), ("-ss", "0.5x"), ("1", "1x")]:
            program.type(keys)
            program.expect(f" {speed} ")
        program.type("+" * 20 + " ")
        assert program.finish() == 0
        assert program.output.rstrip().endswith(b"count 1499.")


@pytest.mark.parametrize("flags", [("-n",), ("--max-idle", 0.001), ("-f", "-s", 1000)])
def test_it_plays_from_a_pipe_to_the_end(slow, flags):
    with Program("replay", "-", "--end", 50, *flags, stdin=subprocess.PIPE) as program:
        program.process.stdin.write(counting(60, gap=3600))
        program.process.stdin.close()
        assert program.finish() == 0
        assert program.output.rstrip().endswith(b"count 50.")


def test_it_follows_a_game_that_is_being_recorded(tmp_path):
    game = nlectl.Game()
    recorder = Recorder([game], NumberedFiles(tmp_path))
    game.reset(1)
    recorder.check()
    with Program("replay", recorder.first_file, "--follow") as program:
        program.expect("waiting")
        for key, text in [(b"\033s", "T:2"), (b"s", "T:3"), (b"i", "Comestibles")]:
            list(map(game.step, key))
            program.expect(text)
        program.type("q")
        assert program.finish() == 0
    recorder.close()


def test_no_sequence_of_the_recordings_reaches_the_terminal(tmp_path):
    (tmp_path / "r").write_bytes(record(HOSTILE, None))
    with Program("replay", tmp_path / "r", "-1", "--paused") as program:
        program.expect("paused")
        program.process.send_signal(signal.SIGTERM)
        assert program.finish() == 130
    ours = r"\033\[([0-9;]*[mH]|2J|K|\?(25|7|1049)[hl])"
    assert re.sub(ours, "", program.output.decode()).isprintable()


def test_a_large_screen_is_cropped_and_the_status_finds_room():
    with Program("replay", SAMPLES / "servers" / "large.ttyrec", "--paused", rows=24) as program:
        program.expect("paused")
        program.type("\033[F")
        program.expect("cropped from")
        program.type("\003")
        assert program.finish() == 130


@pytest.mark.parametrize("width", [20, 60, 80])
def test_the_status_hides_nothing_at_80x24(tmp_path, width):
    lines = [f"{row}".ljust(width, "#") for row in range(24)]
    (tmp_path / "r").write_bytes(record("\r\n".join(lines).encode(), None))
    with Program("replay", tmp_path / "r", "--paused", rows=24) as program:
        program.expect(lines[-1])
        assert [line[:width] for line in program.lines] == lines
        if width < 80:
            for field in ("frame 0", "1x", "paused", "? help"):
                program.expect(field)
        program.type("i")
        program.expect("frame 0/0  1x  paused  ? help")
        program.type("x")
        program.wait_until(lambda: [line[:width] for line in program.lines] == lines)
