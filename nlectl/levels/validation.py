"""Catches what NetHack's level compiler would misread or overflow on, and names its output.

The compiler copies each level's name, each token and each map into a buffer without a check.
No line is added or removed, so its line numbers stay right.
"""

import re

from nlectl.levels.source import LEVEL_NAME, Source, list_of

MAP_WIDTH_LIMIT, MAP_HEIGHT_LIMIT = 76, 21
#: "x" leaves a square as it was.
MAP_SYMBOLS = " #.-|+ABCSH{\\K}PLIWTFx"
SYMBOL_CHOICES = f"Choose from: space {' '.join(MAP_SYMBOLS[1:])}"
TOKEN_LIMIT = 255
#: The compiler searches a list of each, over and over. These limits keep its time linear.
VARIABLE_LIMIT, BREAK_LIMIT = 2_000, 10_000

#: Each match passes over the plain tokens before the one that needs a look, which is much quicker.
_TOKENS = re.compile(
    rb"""(?mx)
    (?: [,:(){}=\n] | (?!^) [ \t] | '\\?.' | (?!MAP|MAZE|LEVEL|BREAK) [-\w]{1,64} (?![-\w]) ){0,99}
    (?P<token>
        (?P<comment> ^[ \t]*\#.* )
        | (?P<map> ^MAP[ \t]*\n (?P<rows> (?:(?![ \t]*ENDMAP).*\n)* ) (?P<end> [ \t]*ENDMAP )? )
        | (?P<heading> MAZE | LEVEL ) (?![-\w])
        | (?P<string> "[^"]*" )
        | '\\?.' | \$?[-\w]+ | \[\ *\d+%\ *\] | [\s\S] | \Z
    )
    """
)
_BEFORE_NAME = re.compile(rb"\s*(?:#.*\n\s*)*:\s*(?:#.*\n\s*)*")
_STRAY_SYMBOL = re.compile(rb"[^0-9\n%s]" % re.escape(MAP_SYMBOLS.encode()))


def validate(source: Source) -> bytes:
    """The text to compile, in which only the level to play is named `LEVEL_NAME`."""
    parts: list[bytes] = []
    names: dict[int, bytes] = {}  # by their places among the parts
    variables: set[bytes] = set()
    heading_end, done, line, counted, breaks = 0, 0, 1, 0, 0
    for token in _TOKENS.finditer(source.text):
        start, text = token.start("token"), token["token"]
        line += source.text.count(b"\n", counted, start)
        counted = start
        if token["comment"]:
            text = b""
        elif token["map"]:
            text = _checked_map(source, line, token)
        elif token["heading"]:
            heading_end = token.end()
        elif token["string"] and b"\n" in text:
            raise source.error(line, "a string does not end on its line")
        elif token["string"] and _BEFORE_NAME.fullmatch(source.text, heading_end or start, start):
            names[len(parts) + 1], text = text[1:-1], b'"other"'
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
        if token["string"]:
            heading_end = 0
        if text != token["token"] or len(parts) + 1 in names:
            parts += source.text[done:start], text
            done = token.end()
    if names:
        parts[_choose(source, names)] = b'"%s"' % LEVEL_NAME.encode()
    return b"".join([*parts, source.text[done:]])


def _checked_map(source: Source, line: int, token: re.Match[bytes]) -> bytes:
    if not token["end"]:
        raise source.error(line, "this MAP has no ENDMAP")
    drawn = token["rows"]
    if stray := _STRAY_SYMBOL.search(drawn):
        *above, before = drawn[: stray.start()].split(b"\n")
        symbol = drawn[stray.start() :].decode("utf-8", "replace")[0]
        cause = f"{symbol!r} in column {len(before) + 1} is not a map symbol"
        raise source.error(line + 1 + len(above), cause, SYMBOL_CHOICES)
    rows = drawn.translate(None, b"0123456789").splitlines()  # digits only number the rows
    width = max(map(len, rows), default=0)
    if not 0 < width <= MAP_WIDTH_LIMIT or len(rows) > MAP_HEIGHT_LIMIT:
        limits = f"1x1 to {MAP_WIDTH_LIMIT}x{MAP_HEIGHT_LIMIT}"
        raise source.error(line, f"the map is {width}x{len(rows)}, and must be from {limits}")
    return b"\n".join([b"MAP", *rows, b"ENDMAP"])


def _choose(source: Source, names: dict[int, bytes]) -> int:
    ours = [place for place, name in names.items() if name == LEVEL_NAME.encode()]
    if len(names) > 1 and not ours:
        hint = f'Give its path as FILE.des:NAME, or name the one to play "{LEVEL_NAME}".'
        cause = f"it describes {len(names)} levels"
        raise source.error(None, cause, f"{hint} {list_of(names.values())}")
    return max(ours or names)  # of two with one name, the compiler would keep the last
