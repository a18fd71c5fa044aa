"""Small edits to NetHack's preprocessed source, which call shortcuts in native/game/shortcuts.c."""

import re

from nlectl.errors import BuildError

#: For a module: the function to edit, the first text after it to replace, and the new text.
_EDITS = {
    "dungeon": (
        rb"recalc_mapseen",
        rb"for \(y = 0; y < \d+; y\+\+\)",
        (
            b"extern unsigned rows_worth_noting(int); for (unsigned rows = rows_worth_noting(x); "
            b"rows && (y = __builtin_ctz(rows), 1); rows &= rows - 1)"
        ),
    ),
}


def apply_edits(source: bytes, module: str) -> bytes:
    if module not in _EDITS:
        return source
    function, old, new = _EDITS[module]
    found = re.search(rb"(?ms)^%s\((?:(?!^\}).)*?(%s)" % (function, old), source)
    if not found:
        raise BuildError(f"the game's {function.decode()} no longer has the loop to edit")
    return source[: found.start(1)] + new + source[found.end(1) :]
