"""Each key's name, and the other ways in which people and language models write it."""

import operator
import re
from collections.abc import Container
from difflib import SequenceMatcher
from enum import IntEnum
from functools import lru_cache
from typing import Any, SupportsIndex

from nlectl import actions as known

BACKSPACE, ENTER, ESCAPE, SPACE = b"\b\r\x1b "
YES_OR_NO = {"yes": ord("y"), "no": ord("n")}
#: No spelling is longer.
_LONGEST = 80
#: How alike a wrong action and one that is suggested must be, from 0 to 1.
_NEAR = 0.7

_WAYS = "north east south west northeast southeast southwest northwest".split()
_OTHERS = (known.MiscDirection, known.MiscAction, known.Command, known.TextCharacters)
_SPECIAL = (known.WizardCommand, known.UnsafeActions)

#: Where two names share a key, the first is the one shown.
NAMED: dict[str, IntEnum] = {
    **dict(zip(_WAYS, known.CompassDirection, strict=True)),
    **dict(zip((f"run_{way}" for way in _WAYS), known.CompassDirectionLonger, strict=True)),
    **{member.name.lower(): member for group in (*_OTHERS, *_SPECIAL) for member in group},
    **{member.name.lower(): member for member in known.CompassDirection if len(member.name) > 1},
}
_NAME_OF_KEY = {int(member): name for name, member in reversed(NAMED.items())}
#: As the text observation calls them.
_KEYCAPS = {ENTER: "enter", SPACE: "space", ESCAPE: "escape", BACKSPACE: "backspace"}

_SYNONYMS = {
    "more": "return, newline, carriage return",
    "esc": "cancel, never mind",
    "space": "space bar",
    "up": "ascend, upstairs, go up, climb up, go upstairs, go up the stairs, climb upstairs",
    "down": "descend, downstairs, go down, climb down, go downstairs, go down the stairs, "
    "climb downstairs, descend stairs, descend the stairs",
    "wait": "rest, stay, self, here, no op",
    "call": "name",
    "cast": "cast spell",
    "chat": "talk",
    "close": "close door",
    "fight": "attack",
    "glance": "far look",
    "inventory": "inv, show inventory",
    "known": "discoveries",
    "look": "look here",
    "offer": "sacrifice",
    "open": "open door",
    "prevmsg": "previous message",
    "quaff": "drink",
    "turn": "turn undead",
    "wizdetect": "wizard detect",
    "wizgenesis": "wizard genesis",
    "wizidentify": "wizard identify",
    "wizlevelport": "wizard teleport",
    "wizmap": "wizard map",
    "wizwhere": "wizard where",
    "wizwish": "wizard wish",
}
_SIGNS = {
    "?": "question mark",
    "*": "asterisk, star",
    ",": "comma",
    ".": "period, dot",
    "-": "dash, hyphen",
    "'": "apostrophe",
    "\t": "tab",
    "\x7f": "delete, del",
}
_NUMBERS = "zero one two three four five six seven eight nine".split()
_COMPASS = {
    **{way: way for way in _WAYS},
    **{member.name.lower(): way for way, member in zip(_WAYS, known.CompassDirection, strict=True)},
    "left": "west",
    "right": "east",
}


def _squeeze(words: str) -> str:
    return re.sub(r"[\s_-]", "", words).lower()


#: Without their spaces, underscores and hyphens.
_SPELLINGS: dict[str, int] = {
    **{_squeeze(name): member for name, member in NAMED.items()},
    **{f"far{way}": NAMED[f"run_{way}"] for way in _WAYS},
    **{name: key for key, name in _KEYCAPS.items()},
    **{_squeeze(word): NAMED[name] for name, all_ in _SYNONYMS.items() for word in all_.split(",")},
    **{_squeeze(word): ord(sign) for sign, all_ in _SIGNS.items() for word in all_.split(",")},
    **{word: ord(str(digit)) for digit, word in enumerate(_NUMBERS)},
}
_ESCAPED = {r"\r": ENTER, r"\n": ENTER, r"\e": ESCAPE, r"\b": BACKSPACE}

_WRAPPINGS = re.compile(
    r"""
      (?P<quote> \*\* | ``` | ["'`*]) (.+) (?P=quote)
    | [\u201c\u2018] (.+) [\u201d\u2019] | < (.+) > | \[ (.+) \] | \( (.+) \) | -- (.+) --
    | (.* [\w"'`*\])\u201d\u2019]) [.!]
    | (?: action | command | key ) \s* : \s* (.+)
    | (?: press | type ) \s+ (?: the \s+ )? (.+)
    | (.+) \s+ key
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_CHORD = re.compile(
    r"(?:(\^|c-|(?:ctrl|control)\s*[-+ ]\s*)|m-|(?:meta|alt)\s*[-+ ]\s*)([!-~])", re.IGNORECASE
)
_CODE = re.compile(r"[0\\]x([0-9a-f]{2})", re.IGNORECASE)
_MOVE = re.compile(
    rf"(go|move|walk|step|head)?(far|run)?(?:to|tothe)?({'|'.join(_COMPASS)})(?:wards?)?"
)


def key_name(key: int) -> str:
    """As an action."""
    return _NAME_OF_KEY.get(key) or (chr(key) if SPACE < key < 0x7F else f"0x{key:02x}")


def answer_name(key: int) -> str:
    """As the answer to a prompt."""
    return _KEYCAPS.get(key) or (chr(key) if SPACE < key < 0x7F else key_name(key))


def find_key(action: Any) -> int | None:
    """The key that a name, a single character or a key's number stands for."""
    if isinstance(action, bytes):
        action = action.decode("latin-1")
    if isinstance(action, str):
        return _spelled(action) if len(action) <= _LONGEST else None
    if not isinstance(action, SupportsIndex) or not 0 <= (key := operator.index(action)) <= 0xFF:
        return None
    return action if isinstance(action, IntEnum) else key


def unwrap(text: str) -> str:
    """Without the spaces, quotes and full stop around it, or a word such as "press"."""
    while 1 < len(text) <= _LONGEST:
        if (bare := text.strip()) == text and (match := _WRAPPINGS.fullmatch(text)):
            bare = match[match.lastindex or 0]
        if bare == text:
            break
        text = bare
    return text


@lru_cache(maxsize=1024)
def _spelled(text: str) -> int | None:
    if len(text := unwrap(text)) == 1:
        return ord(text) if ord(text) <= 0xFF else None
    if chord := _CHORD.fullmatch(text):
        is_control, letter = chord.groups()
        if not is_control:
            return known.meta(letter)
        return ord(letter.upper()) ^ 0x40 if "?" <= letter.upper() <= "_" else None
    if code := _CODE.fullmatch(text):
        return int(code[1], 16)
    if not re.fullmatch(r"#?[^\W_].*[^\W_]", text, re.DOTALL):
        return _ESCAPED.get(text)
    word = _squeeze(text.removeprefix("#"))
    if word not in _SPELLINGS and (move := _MOVE.fullmatch(word)):
        return NAMED[f"run_{_COMPASS[move[3]]}" if move[2] else _COMPASS[move[3]]]
    return _SPELLINGS.get(word)


def find_direction(word: str) -> int | None:
    """Where only a direction can be meant, so that "n" is north."""
    key = find_key(_COMPASS.get(word.lower(), word))
    return key if key in (*known.CompassDirection, *known.MiscDirection) else None


def nearest(text: str, keys: Container[int]) -> list[int]:
    """Up to three of those keys, whose spellings are most like this text or one of its words."""
    text = text[:_LONGEST].lower()
    parts = dict.fromkeys(re.findall(r"[a-z]{3,}", text)[:6], 0.9) | {_squeeze(text): 1.0}
    scores: dict[int, float] = {}
    for spelling, key in _SPELLINGS.items():
        if key in keys:
            for part, weight in parts.items():
                score = weight * SequenceMatcher(None, part, spelling).ratio()
                scores[key] = max(score, scores.get(key, 0))
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)[:3]
    return [key for key in ranked if scores[key] >= max(_NEAR, scores[ranked[0]] - 0.1)]
