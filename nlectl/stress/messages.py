"""Finds the printf format of a panic's or an impossible's message, which tells two bugs apart.

The message itself varies with monsters and numbers, and a call's line with every edit. The format
does neither, and is among the strings of any library, even of a stripped one.
"""

import re
from functools import cache
from pathlib import Path

KINDS_WITH_A_MESSAGE = ("panic", "impossible")

_CONVERSION = re.compile(r"%[-+ #0-9.*]*[hlzjt]*([diuxXpsc%])")
_NUMBER = " *[-+]?[0-9]+ *"
_HEX = " *(?:0x)?[0-9a-fA-F]+ *"
_PATTERNS = {"d": _NUMBER, "i": _NUMBER, "u": _NUMBER, "x": _HEX, "X": _HEX, "c": ".", "%": "%"}
_FEWEST_LETTERS = 3  # a format such as "%s %s" fits any message
_LONGEST_MESSAGE = 256  # NetHack's BUFSZ


def format_of(message: str, library: Path | None) -> str:
    """The library's format that accounts for most of the message. Failing that, numbers vary."""
    message = _first_line(message)
    if has_string(library, message) or has_string(library, f"{message}\n"):
        return message.replace("%", "%%")
    if fitting := next((text for text in _strings(library)[1] if fits(text, message)), None):
        return fitting
    return re.sub("(0x[0-9a-f]+)|-?[0-9]+", _as_conversion, message.replace("%", "%%"))


def fits(message_format: str, message: str) -> bool:
    """Whether printf could make the message from the format."""
    message, pieces = _first_line(message), _CONVERSION.split(message_format)
    if not all(text in message for text in pieces[::2]):  # far quicker than compiling a pattern
        return False
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = (_PATTERNS.get(letter, ".*") for letter in pieces[1::2])
    return bool(re.fullmatch("".join(pieces), message))


def with_placeholders(message_format: str) -> str:
    return _CONVERSION.sub("N", message_format)


def has_string(library: Path | None, text: str) -> bool:
    """A linker may store it only as the end of a longer one."""
    return f"{text}\0".encode(errors="replace") in _strings(library)[0]


@cache
def _strings(library: Path | None) -> tuple[bytes, list[str]]:
    """The library's bytes, and its formats, of which those with the most fixed text come first."""
    content = library.read_bytes() if library else b""
    texts = (text for text in content.split(b"\0") if b"%" in text and text.isascii())
    fixed = {line: _CONVERSION.sub("", line) for line in {_first_line(t.decode()) for t in texts}}
    formats = (line for line in fixed if sum(map(str.isalpha, fixed[line])) >= _FEWEST_LETTERS)
    return content, sorted(formats, key=lambda line: (-len(fixed[line]), line))


def _first_line(text: str) -> str:
    """nle's log of panics gives no more."""
    return text.strip().partition("\n")[0].strip()[:_LONGEST_MESSAGE]


def _as_conversion(number: re.Match[str]) -> str:
    return "0x%x" if number[1] else "%d"
