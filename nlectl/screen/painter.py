"""Draws successive screens on a terminal, writing only the rows that change."""

import numpy as np

from nlectl.screen.ansi import ansi_rows
from nlectl.screen.cells import GRAY, REVERSE, Screen, symbols

_HIDE_CURSOR, _SHOW_CURSOR = "\033[?25l", "\033[?25h"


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


def fit(screen: Screen, status: str, rows: int, columns: int) -> Screen:
    """A new screen of this size. A larger one is cropped around its cursor.

    The status goes below the screen or, where there is no room, on its last blank row.
    """
    height, width = screen.chars.shape
    row, column = screen.cursor or (0, 0)
    top, left = _window_start(row, rows, height), _window_start(column, columns, width)
    window = np.s_[top : top + rows, left : left + columns]
    chars = np.full((rows, columns), ord(" "), np.uint32)
    colors = np.zeros((rows, columns), np.int8)
    chars[:height, :width] = symbols(screen.chars[window])
    colors[:height, :width] = screen.colors[window]
    if status:
        text = list(map(ord, f" {status} "))[:columns]
        blank_rows = np.flatnonzero((chars[1 : height + 1] == ord(" ")).all(axis=1)) + 1
        place = np.s_[blank_rows[-1], : len(text)] if len(blank_rows) else np.s_[-1, -len(text) :]
        chars[place], colors[place] = text, GRAY + REVERSE
    return Screen(chars, colors, screen.cursor and (row - top, column - left))


def _window_start(cursor: int, window: int, size: int) -> int:
    """The window scrolls by half its size at a time, so that it seldom moves."""
    jump = max(window // 2, 1)
    return max(0, min(-((window - 1 - cursor) // jump) * jump, size - window))
