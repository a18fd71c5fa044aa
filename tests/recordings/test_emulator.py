"""servers/ holds games of Debian's nethack-console 3.6, recorded with ttyrec inside tmux."""

import random
from contextlib import closing

import pyte
import pytest
from ttyrecs import SAMPLES, record

from nlectl.recordings.reader import Reader
from nlectl.recordings.timeline import END, Timeline
from nlectl.screen.ansi import to_text

# tmux prints a line-drawing character as the letter that chose it.
AS_TMUX_PRINTS = str.maketrans("┘┐┌└┼─├┤┴┬│·▒◆", "jklmnqtuvwx~a`")


def last_screen(path, size=None):
    with closing(Timeline(Reader(path), size)) as timeline:
        timeline.seek(END)
        return timeline.screen()


@pytest.fixture
def shown(tmp_path):
    def show(*outputs, size=None):
        (tmp_path / "r").write_bytes(b"".join(record(output, None) for output in outputs))
        return last_screen(tmp_path / "r", size)

    return show


@pytest.mark.parametrize("name", ["dec", "large", "curses"])
def test_a_servers_game_looks_as_it_did_in_tmux(name):
    text = to_text(last_screen(SAMPLES / "servers" / f"{name}.ttyrec").chars)
    assert "qq" not in text
    expected = (SAMPLES / "servers" / f"{name}.tmux.txt").read_text()
    assert text.translate(AS_TMUX_PRINTS).rstrip() == expected.rstrip()


@pytest.mark.parametrize(("version", "second_line"), [(2, "  cd"), (3, "cd")])
def test_a_line_feed_starts_a_line_only_in_the_games_own_output(tmp_path, version, second_line):
    (tmp_path / "r").write_bytes(record(b"ab\ncd") + record(bytes(4), 2) * (version == 3))
    assert to_text(last_screen(tmp_path / "r").chars).split("\n")[:2] == ["ab", second_line]


def test_ibm_graphics():
    text = to_text(last_screen(SAMPLES / "servers" / "ibm.ttyrec").chars)
    assert {"─", "│", "·", "@"} <= set(text) <= set(map(chr, range(128))) | set("┌┐└┘─│·░▒■⌠≈")


@pytest.mark.parametrize(
    ("outputs", "text"),
    [
        ([b"\xda\xc4\xbf\xc3\xb4", b"\xc4"], "┌─┐├┤─"),
        (["┌─ŷ·é".encode()], "┌─ŷ·é"),
        ([b"\xe2", b"\x94\x80"], "─"),
        ([b"\033(0lqk\033(Bq\016x\017x"], "┌─┐q│x"),
        ([b"a\033]0;title\007b\033P+q\033\\c\033[>4;2md\033[6n"], "abcd"),
        ([b"x" * 100], "x" * 100),
        ([b"\033[3", b"Cx\033[2b"], "   xxx"),
    ],
)
def test_text(shown, outputs, text):
    assert to_text(shown(*outputs).chars).rstrip() == text


def test_the_screen_grows_within_limits_unless_its_size_is_given(shown):
    assert shown(b"\033[50;132Hx").chars.shape == (50, 132)
    assert shown(b"\033[999;999H").chars.shape == (24, 80)
    assert to_text(shown(b"x" * 12, size=(3, 10)).chars) == "x" * 10 + "\nxx\n"


def test_colours(shown):
    colors = shown(
        b"\033[31ma\033[1mb\033[0;7mc\033[0;38;5;12md\033[38;2;0;200;0me\033[44mf"
    ).colors
    assert colors[0, :6].tolist() == [1, 9, 23, 12, 2, 20]


def test_it_agrees_with_another_emulator(shown):
    rng = random.Random(1)
    for _ in range(60):
        output = b"".join(
            rng.choice(
                [
                    b"\033[%d;%dH" % (rng.randint(1, 8), rng.randint(1, 20)),
                    b"\033[%d%c" % (rng.randint(0, 2), rng.choice(b"ABDJK@PX")),
                    b"\r" + rng.choice([b"\n", b"\033M", b"\b"]),
                    b"\033[%dG%d" % (rng.randint(1, 20), rng.randrange(10**6)),
                ]
            )
            for _ in range(80)
        )
        reference = pyte.Screen(30, 8)
        pyte.ByteStream(reference).feed(output)
        ours = to_text(shown(output, size=(8, 30)).chars).split("\n")
        assert ours == [line.rstrip() for line in reference.display]
