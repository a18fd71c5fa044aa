"""The render modes."""

from collections.abc import Callable
from typing import Any

from nlectl.engine.observations import Observation, text
from nlectl.errors import SettingsError
from nlectl.screen.ansi import print_screen, printable, to_text
from nlectl.screen.tiles import draw_tiles

_TERMINAL = ("tty_chars", "tty_colors", "tty_cursor")


def _human(frame: Observation) -> None:
    print_screen(frame["tty_chars"], frame["tty_colors"], tuple(frame["tty_cursor"]))


def _full(frame: Observation) -> None:
    print(printable(text(frame["message"])))
    for letter, name in zip(frame["inv_letters"], frame["inv_strs"], strict=True):
        if letter:
            print(printable(f"{chr(letter)} {text(name)}"))
    print_screen(frame["chars"], frame["colors"])


def _ansi(frame: Observation) -> str:
    width = frame["chars"].shape[1]
    return "\n".join(line.ljust(width) for line in to_text(frame["chars"]).split("\n"))


def _rgb_array(frame: Observation) -> Any:
    from nlectl.screen.picture import to_picture

    return to_picture(frame["tty_chars"], frame["tty_colors"], tuple(frame["tty_cursor"]))


#: Each mode: the observations that it needs, and how it draws them.
MODES: dict[str, tuple[tuple[str, ...], Callable[[Observation], Any]]] = {
    "human": (_TERMINAL, _human),
    "ansi": (("chars",), _ansi),
    "rgb_array": (_TERMINAL, _rgb_array),
    "pixel": (("glyphs",), lambda frame: draw_tiles(frame["glyphs"])),
    "full": (("message", "inv_letters", "inv_strs", "chars", "colors"), _full),
}


def render(mode: str | None, frame: Observation) -> Any:
    """With no mode it prints the terminal, which is nle's default."""
    needed, draw = MODES[mode or "human"]
    if not frame.keys() >= set(needed):
        raise SettingsError("there is nothing to render", "Give render_mode to gymnasium.make.")
    return draw(frame)
