"""Draws successive screens on a terminal, writing only the rows that change."""

import textwrap

import numpy as np
from numpy.typing import NDArray

from nlectl.screen.ansi import ansi_rows
from nlectl.screen.cells import GRAY, REVERSE, Screen, symbols

_HIDE_CURSOR, _SHOW_CURSOR = "\033[?25l", "\033[?25h"
_STATUS_MARGIN = 3  # the status's own padding, and a cell between it and the game's text
_NARROWEST_STATUS = 16

#: A row, a column, and the text that starts there.
_Place = tuple[int, int, str]


class Painter:
    """Clears the terminal once, and then overwrites changed rows, so that nothing flickers."""

    def __init__(self) -> None:
        self._last: Screen | None = None

    def paint(self, screen: Screen) -> str:
        last, self._last = self._last, screen
        chars, colors, cursor = screen
        if last is None or last.chars.shape != chars.shape:
            parts, rows = ["\033[0m\033[2J"], np.arange(len(chars))
        else:
            differs = (chars != last.chars) | (colors != last.colors)
            parts, rows = [], np.flatnonzero(differs.any(axis=1))
            if not len(rows) and cursor == last.cursor:
                return ""
        # After a full row, erasing to the end of the line would erase the last character too.
        is_full = (chars[rows, -1] != ord(" ")) | (colors[rows, -1] >= REVERSE)
        for row, text, full in zip(
            rows, ansi_rows(chars[rows], colors[rows]), is_full, strict=True
        ):
            parts += f"\033[{row + 1}H", text, "" if full else "\033[K"
        if cursor:
            parts += f"\033[{cursor[0] + 1};{cursor[1] + 1}H", _SHOW_CURSOR
        return _HIDE_CURSOR + "".join(parts)


def fit(screen: Screen, status: str, rows: int, columns: int, *, covers: bool = False) -> Screen:
    """A new screen of this size. A larger one is cropped around its cursor.

    The status goes on blank cells, so that it hides nothing. With `covers`, it takes the top row
    rather than being split up.
    """
    height, width = screen.chars.shape
    row, column = screen.cursor or (0, 0)
    top, left = _window_start(row, rows, height), _window_start(column, columns, width)
    window = np.s_[top : top + rows, left : left + columns]
    chars = np.full((rows, columns), ord(" "), np.uint32)
    colors = np.zeros((rows, columns), np.int8)
    chars[:height, :width] = symbols(screen.chars[window])
    colors[:height, :width] = screen.colors[window]
    cursor = screen.cursor and (row - top, column - left)
    if status:
        used = (chars != ord(" ")) | (colors >= REVERSE)
        for line, start, text in _status_places(status, used[: height + 1], covers):
            place = np.s_[line, start : start + len(text)]
            chars[place], colors[place] = list(map(ord, text)), GRAY + REVERSE
    return Screen(chars, colors, cursor)


def _status_places(status: str, used: NDArray[np.bool_], covers: bool) -> list[_Place]:
    """The last blank row, or else the blank ends of rows. What finds no room is left out."""
    columns = used.shape[1]
    blank_rows = np.flatnonzero(~used.any(axis=1))
    if len(blank_rows) or covers:
        return [(blank_rows[-1] if len(blank_rows) else 0, 0, f" {status} "[:columns])]
    room = np.argmax(used[:, ::-1], axis=1) - _STATUS_MARGIN
    if room.max() >= len(status):
        return [(np.flatnonzero(room >= len(status))[0], columns - len(status) - 2, f" {status} ")]
    places: list[_Place] = []
    fields = [
        part
        for field in status.split("  ")
        for part in textwrap.wrap(field, max(int(room.max()), _NARROWEST_STATUS))
    ]
    for line, width in enumerate(room.tolist()):
        text = ""
        while fields and len(longer := f"{text}  {fields[0]}".strip()) <= width:
            text = longer
            del fields[0]
        if text:
            places.append((line, columns - len(text) - 2, f" {text} "))
    return places


def _window_start(cursor: int, window: int, size: int) -> int:
    """The window scrolls by half its size at a time, so that it seldom moves."""
    jump = max(window // 2, 1)
    return max(0, min(-((window - 1 - cursor) // jump) * jump, size - window))
