"""Translates arrows and other special keys into the keys that the game has for them now."""

from nlectl.engine.game import Game
from nlectl.loader import library
from nlectl.screen.keyboard import META, Key

_DIRECTIONS = "left home up page-up right page-down down end".split()
#: Places in an `nlectl_interface`'s pages.
_PAGES = {"home": 0, "page-up": 1, "up": 1, "left": 1, "page-down": 2, "down": 2, "right": 2}
_PAGES |= {"end": 3}

_DELETE = 0x7F  # what Backspace sends; NetHack would erase the whole line


def to_game_key(key: Key, game: Game) -> int | None:
    """None if the key means nothing now, so that an arrow never types a letter or picks an item."""
    if isinstance(key, int):
        return ord("\b") if key == _DELETE else key
    c = library().c
    awaited, own = c.nlectl_awaited(game.block), c.nlectl_live_interface(game.block)
    if awaited in (c.NLECTL_PROMPT_TEXT, c.NLECTL_PROMPT_PICK_ONE, c.NLECTL_PROMPT_PICK_ANY):
        return int(own.pages[_PAGES[key]]) if key in _PAGES else None
    if awaited == c.NLECTL_PROMPT_COUNT and not game.observation["misc"][0]:
        if own.has_number_pad and key in _DIRECTIONS:  # it would be one more digit
            return None
        awaited = c.NLECTL_PROMPT_NONE
    centers = {
        c.NLECTL_PROMPT_NONE: own.search,
        c.NLECTL_PROMPT_DIRECTION: own.self,
        c.NLECTL_PROMPT_POSITION: own.pick,
    }
    if awaited not in centers:
        return None
    if key == "center":
        return centers[awaited] or None
    if (way := key.removeprefix("shift-")) not in _DIRECTIONS:
        return None
    step: int = own.directions[_DIRECTIONS.index(way)]
    if way == key or awaited == c.NLECTL_PROMPT_DIRECTION:
        return step
    return step | META if own.has_number_pad else ord(chr(step).upper())
