"""Says how two frames differ, and whether that is only in a detail of their builds."""

import re

import numpy as np

from nlectl.engine.observations import Observation, text

#: NetHack's version line has the date of its build, and wizard mode prints addresses.
_VERSION = re.compile("last (?:build|revision) ")
_ADDRESS = re.compile(r"\b(?:0x[0-9a-f]{6}|[0-9a-f]{12})\b")
_TEXTS = ("message", "tty_chars", "prompt_text", "prompt_strs", "inv_strs", "screen_descriptions")
_SHOWING_DETAILS = ("message", "tty_chars", "prompt_text", "prompt_strs")
_MOVED_BY_DETAILS = {*_SHOWING_DETAILS, "tty_colors", "tty_cursor"}


def differing_fields(ours: Observation, theirs: Observation) -> list[str]:
    """The reference may have fewer."""
    return [key for key in theirs if not np.array_equal(ours[key], theirs[key])]


def describe(field: str, ours: Observation, theirs: Observation) -> str:
    """The first element that differs, with the text that it is part of."""
    mine, other = ours[field], theirs[field]
    index = tuple(np.argwhere(mine != other)[0].tolist())
    words = f"{field} {list(index)} is {mine[index]} here and {other[index]} on the reference"
    if field not in _TEXTS:
        return words
    first, second = (text(array[index[:-1]]).rstrip() for array in (mine, other))
    return f"{words}: {first!a} against {second!a}"


def unexplained_fields(ours: Observation, theirs: Observation) -> list[str]:
    """Those that differ, apart from any text that shows details of both builds."""
    explained = _MOVED_BY_DETAILS if _show_details(ours, theirs) else ()
    return [key for key in differing_fields(ours, theirs) if key not in explained]


def is_out_of_step(ours: Observation, theirs: Observation) -> bool:
    """Whether details of the builds, by their length, have made only one game wait for a key."""
    return _show_details(ours, theirs) and not np.array_equal(ours["misc"], theirs["misc"])


def _show_details(ours: Observation, theirs: Observation) -> bool:
    """What both show alike, such as a hero's name of twelve digits, is no address."""
    keys = [key for key in _SHOWING_DETAILS if key in theirs]
    texts = ["\n".join(text(frame[key]) for key in keys) for frame in (ours, theirs)]
    mine, other = map(_ADDRESS.findall, texts)
    return all(map(_VERSION.search, texts)) or bool(mine and other and mine != other)
