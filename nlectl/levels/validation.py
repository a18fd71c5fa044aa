"""Catches what NetHack's level compiler would misread or overflow on, and names its output.

The compiler writes to a file that the description names, and copies each token and each map
into a buffer without a check. No line is added or removed, so its line numbers stay right.
"""

import re

from nlectl.levels.source import Source

LEVEL_NAME = "mylevel"
MAP_WIDTH_LIMIT, MAP_HEIGHT_LIMIT = 76, 21
#: "x" leaves a square as it was.
MAP_SYMBOLS = " #.-|+ABCSH{\\K}PLIWTFx"
SYMBOL_CHOICES = f"Choose from: space {' '.join(MAP_SYMBOLS[1:])}"
TOKEN_LIMIT = 255
#: The compiler searches a list of each, over and over. These limits keep its time linear.
VARIABLE_LIMIT, BREAK_LIMIT = 2_000, 10_000

_TOKENS = re.compile(
    rb"""(?mx)
    (?P<comment> ^[ \t]*\#.* )
    | (?P<map> ^MAP[ \t]*\n (?P<rows> (?:(?![ \t]*ENDMAP).*\n)* ) (?P<end> [ \t]*ENDMAP )? )
    | (?P<string> "[^"]*" )
    | '\\?.' | \$?[-\w]+ | \[\ *\d+%\ *\] | \S
    """
)
_STRAY_SYMBOL = re.compile(rb"[^0-9%s]" % re.escape(MAP_SYMBOLS.encode()))


def validate(source: Source) -> tuple[bytes, int]:
    """The text to compile, in which the levels are named 0, 1 and so on, and the one to play."""
    parts: list[bytes] = []
    names: list[bytes] = []
    variables: set[bytes] = set()
    earlier, done, line, counted, breaks = (b"", b""), 0, 1, 0, 0
    for token in _TOKENS.finditer(source.text):
        line += source.text.count(b"\n", counted, token.start())
        counted, text = token.start(), token[0]
        if token["comment"]:
            text = b""
        elif token["map"]:
            text = _checked_map(source, line, token)
        elif token["string"] and b"\n" in text:
            raise source.error(line, "a string does not end on its line")
        elif token["string"] and earlier in ((b"MAZE", b":"), (b"LEVEL", b":")):
            text = b'"%d"' % len(names)
            names.append(token[0][1:-1])
        elif text == b"MAP":
            raise source.error(line, "MAP must stand alone on its line, with no indentation")
        elif len(text) > TOKEN_LIMIT + 2:
            raise source.error(line, f"a word or string is longer than {TOKEN_LIMIT} bytes")
        elif text.startswith(b"$"):
            variables.add(text)
            if len(variables) > VARIABLE_LIMIT:
                raise source.error(line, f"more than the limit of {VARIABLE_LIMIT:,} variables")
        elif text == b"BREAK" and (breaks := breaks + 1) > BREAK_LIMIT:
            raise source.error(line, f"more than the limit of {BREAK_LIMIT:,} BREAK statements")
        if text:
            earlier = earlier[1], text
        if text != token[0]:
            parts += source.text[done : token.start()], text
            done = token.end()
    return b"".join([*parts, source.text[done:]]), _choose(source, names)


def _checked_map(source: Source, line: int, token: re.Match[bytes]) -> bytes:
    if not token["end"]:
        raise source.error(line, "this MAP has no ENDMAP")
    rows = []
    for number, row in enumerate(token["rows"].splitlines(), line + 1):
        if stray := _STRAY_SYMBOL.search(row):
            symbol = row[stray.start() :].decode("utf-8", "replace")[0]
            cause = f"{symbol!r} in column {stray.start() + 1} is not a map symbol"
            raise source.error(number, cause, SYMBOL_CHOICES)
        rows.append(row.translate(None, b"0123456789"))  # digits only number the rows
    width = max(map(len, rows), default=0)
    if not 0 < width <= MAP_WIDTH_LIMIT or len(rows) > MAP_HEIGHT_LIMIT:
        limits = f"1x1 to {MAP_WIDTH_LIMIT}x{MAP_HEIGHT_LIMIT}"
        raise source.error(line, f"the map is {width}x{len(rows)}, and must be from {limits}")
    return b"\n".join([b"MAP", *rows, b"ENDMAP"])


def _choose(source: Source, names: list[bytes]) -> int:
    if len(names) > 1 and LEVEL_NAME.encode() not in names:
        cause = f"it describes {len(names)} levels"
        raise source.error(None, cause, f'Name the one to play "{LEVEL_NAME}".')
    # Of two with one name, the compiler would keep the last.
    return max((i for i, name in enumerate(names) if name == LEVEL_NAME.encode()), default=0)
