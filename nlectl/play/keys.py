"""Translates arrows and other special keys into NetHack's keys."""

import re

from nlectl.engine.game import Game
from nlectl.screen.keyboard import Key

_DIRECTION_KEYS = "up right down left page-up page-down end home".split()
_BY_LETTER = dict(zip(_DIRECTION_KEYS, "kljhunby", strict=True))
_BY_DIGIT = dict(zip(_DIRECTION_KEYS, "86249317", strict=True))
_MOVES = {**_BY_LETTER, **{f"shift-{k}": v.upper() for k, v in _BY_LETTER.items()}, "center": "s"}
_NUMBER_PAD_MOVES = {**_BY_DIGIT, "center": "s"}
_MENU_MOVES = {"page-down": ">", "page-up": "<", "home": "^", "end": "|"}
_MENU_MOVES |= {"down": ">", "right": ">", "up": "<", "left": "<"}

_DELETE = 0x7F  # what Backspace sends; NetHack would erase the whole line


def to_game_key(key: Key, game: Game) -> int | None:
    """None if the key means nothing now, so that an arrow never types a letter or picks an item."""
    if isinstance(key, int):
        return ord("\b") if key == _DELETE else key
    wants_key, wants_line, wants_space = game.observation["misc"].tolist()
    question = game.observation["tty_chars"][0].tobytes()
    wants_command = question.startswith(b"#") and game.observation["tty_cursor"][0] == 0
    if wants_line or wants_command or (wants_key and b"direction" not in question):
        return None
    moves = _MENU_MOVES if wants_space else _NUMBER_PAD_MOVES if _has_number_pad(game) else _MOVES
    return ord(moves[key]) if key in moves else None


def _has_number_pad(game: Game) -> bool:
    options = ",".join((game.settings.rc, *game.settings.options))
    return bool(re.search(r"(?im)(^|[,=])\s*number_pad\s*([:=]\s*[12]|,|$)", options))
