"""Renders a screen as text. Control characters on the screen never reach the output."""

import sys

import numpy as np

from nlectl.screen.cells import BRIGHT, GRAY, REVERSE, UNDERLINE, Cursor, Grid, styles, symbols
from nlectl.streams import unescaped


def _sequence(style: int) -> str:
    hue = style % BRIGHT
    color = f";{90 + hue}" if style & BRIGHT else "" if hue == GRAY else f";{30 + hue}"
    return f"\033[0{color}{';4' if style & UNDERLINE else ''}{';7' if style & REVERSE else ''}m"


_SEQUENCES = tuple(map(_sequence, range(2 * UNDERLINE)))


def to_text(chars: Grid) -> str:
    """One line for each row, without trailing spaces."""
    return "\n".join(row.tobytes().decode("utf-32-le").rstrip(" ") for row in symbols(chars))


def to_ansi(chars: Grid, colors: Grid, cursor: Cursor = None) -> str:
    """`to_text` in colour. `colors` are nle's: 0 to 15, plus 16 for reverse video.

    The cell under `cursor`, a row and a column, is shown reversed.
    """
    return "\n".join(ansi_rows(chars, colors, cursor))


def print_screen(chars: Grid, colors: Grid, cursor: Cursor = None, *, trim: bool = False) -> None:
    """In colour on a terminal or in a notebook. NO_COLOR and FORCE_COLOR override that.

    `trim` leaves out the blank rows at the top and the bottom.
    """
    from rich.console import Console

    console = Console()
    has_color = console.color_system and not console.no_color
    text = to_ansi(chars, colors, cursor) if has_color else to_text(chars)
    print(text.strip("\n") if trim else text, file=unescaped(sys.stdout))


def ansi_rows(chars: Grid, colors: Grid, cursor: Cursor = None) -> list[str]:
    """The lines of `to_ansi`. Each begins and ends in the terminal's default colours."""
    codes = symbols(chars)
    shown = styles(codes, colors, cursor) | (colors & UNDERLINE).astype(np.uint8)
    shown[(codes == ord(" ")) & (shown < REVERSE)] = GRAY
    rows = []
    for row_codes, row_styles in zip(codes, shown, strict=True):
        text = row_codes.tobytes().decode("utf-32-le")
        parts: list[str] = []
        start = 0
        for change in np.flatnonzero(np.diff(row_styles, prepend=GRAY, append=GRAY)).tolist():
            style = row_styles[change] if change < len(text) else GRAY
            parts += text[start:change], _SEQUENCES[style]
            start = change
        rows.append("".join(parts) + text[start:].rstrip(" "))
    return rows


def printable(text: str) -> str:
    """Replaces each character that is unprintable, or not one cell wide, with a question mark."""
    codes = np.array([list(map(ord, text))], np.uint32)
    return symbols(codes).tobytes().decode("utf-32-le")
