import io
import re

import numpy as np
import pymupdf_fonts
import pytest
from PIL import Image, ImageDraw, ImageFont

from nlectl.screen.ansi import printable, to_ansi, to_text
from nlectl.screen.picture import CELL_HEIGHT, CELL_WIDTH, PALETTE, save_png, to_indexed, to_picture

STYLE = re.compile(r"\033\[[0-9;]*m")


def screen(*rows):
    return np.array([list(row) for row in rows], np.uint8)


def test_colours_and_reverse_video():
    colors = np.array([[1, 9, 7, 0, 23, 16, 0]], np.int8)
    assert to_ansi(screen(b"abcdx  "), colors) == (
        "\033[0;31ma\033[0;91mb\033[0mc\033[0;90md\033[0;7mx \033[0m"
    )


def test_the_cursor_is_reversed_and_may_be_off_the_screen():
    chars, colors = screen(b"ab", b"c "), np.full((2, 2), 7, np.int8)
    assert to_ansi(chars, colors, np.array([1, 1], np.uint8)) == "ab\nc\033[0;7m \033[0m"
    assert to_ansi(chars, colors, (9, 9)) == to_text(chars) == "ab\nc"


@pytest.mark.parametrize(("dtype", "top"), [(np.uint8, 256), (np.uint32, 0x120000)])
def test_no_control_character_gets_through(dtype, top):
    random = np.random.default_rng(1)
    chars = random.integers(0, top, (40, 256)).astype(dtype)
    chars[0] = np.arange(256)
    colors = random.integers(-128, 128, chars.shape).astype(np.int8)
    lines = STYLE.sub("", to_ansi(chars, colors)).split("\n")
    assert len(lines) == 40
    assert all(line.isprintable() for line in lines)
    assert [line.rstrip(" ") for line in lines] == to_text(chars).split("\n")


def test_high_bytes_are_ibm_graphics():
    assert to_text(screen(b"\xda\xc4\xbf\x1b\x00!")) == "┌─┐? !"
    assert printable("é\033]0;x\a\udc9c") == "é?]0;x??"


def test_a_picture_has_each_symbol_in_its_cell_and_colour(tmp_path):
    chars, colors = screen(b"@ ", b" d"), np.array([[1, 0], [16, 2]], np.int8)
    picture = to_picture(chars, colors)
    cells = picture.reshape(2, CELL_HEIGHT, 2, CELL_WIDTH, 3).mean(axis=(1, 3))
    assert cells[0, 0].argmax() == 0
    assert cells[1, 1].argmax() == 1
    assert not cells[0, 1].any()
    assert cells[1, 0].min() > 150
    assert (PALETTE[to_indexed(chars, colors)] == picture).all()
    save_png(picture, tmp_path / "screen.png")
    assert (np.asarray(Image.open(tmp_path / "screen.png")) == picture).all()


def test_symbols_are_drawn_as_pillow_draws_the_font():
    source = io.BytesIO(pymupdf_fonts.myfont("cascadia"))
    font = ImageFont.truetype(source, 15, layout_engine=ImageFont.Layout.BASIC)
    for symbol in "@gÅ┼█·Ж☃":  # the font lacks the last
        expected = Image.new("L", (CELL_WIDTH, CELL_HEIGHT))
        ImageDraw.Draw(expected).text((0, 14), symbol, 255, font, anchor="ls")
        drawn = to_picture(np.array([[ord(symbol)]]), np.array([[15]]))[..., 0]
        assert drawn.any()
        assert np.abs(drawn.astype(int) - expected).mean() < 8, symbol
