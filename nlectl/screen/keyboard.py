"""Decodes a terminal's input bytes into keys."""

import re

#: A byte, with 0x80 added for Meta; or a name such as "up", "shift-left" or "page-down".
Key = int | str

ESCAPE = 0x1B
META = 0x80

_BY_LETTER = dict(zip(b"ABCDEHF", "up down right left center home end".split(), strict=True))
_BY_NUMBER = {1: "home", 3: "delete", 4: "end", 5: "page-up", 6: "page-down", 7: "home", 8: "end"}

_KEY = re.compile(
    rb"""
      \x1b (?: \[ (?P<number>\d{0,9}) (?P<modifier>[0-?]*) [ -/]* | O ) (?P<final>[@-~])
    | \x1b (?P<meta>[!-~])
    | (?P<wide> [\xc2-\xdf][\x80-\xbf] | [\xe0-\xef][\x80-\xbf]{2} | [\xf0-\xf4][\x80-\xbf]{3} )
    | .
    """,
    re.VERBOSE | re.DOTALL,
)
_UNFINISHED = re.compile(rb"(\x1b(O|\[[ -?]*)?|[\xc2-\xf4][\x80-\xbf]?)\Z")


def may_be_incomplete(typed: bytes) -> bool:
    """Whether the last key may be an incomplete sequence, as Escape is the start of an arrow."""
    return bool(_UNFINISHED.search(typed[-16:]))


def decode(typed: bytes) -> list[Key]:
    """Keys that the game cannot use, such as F5, are dropped."""
    return [key for match in _KEY.finditer(typed) if (key := _key(match)) is not None]


def _key(match: re.Match[bytes]) -> Key | None:
    if match["final"]:
        number = int(match["number"] or 0)
        name = (
            _BY_NUMBER.get(number) if match["final"] == b"~" else _BY_LETTER.get(match["final"][0])
        )
        return f"shift-{name}" if name and match["modifier"] == b";2" else name
    if match["meta"]:
        return match["meta"][0] | META
    if match["wide"]:  # xterm sends Meta keys as the characters from U+0080 to U+00FF
        code = ord(match["wide"].decode("utf-8", "replace")[0])
        return code if code <= 0xFF else None
    return match[0][0]


def key_name(key: int) -> str:
    """A key as NetHack's guidebook writes it: j, ^D, M-p."""
    plain = key & ~META
    text = "space" if plain == 32 else chr(plain) if 32 < plain < 127 else f"^{chr(plain ^ 64)}"
    return f"M-{text}" if key & META else text
