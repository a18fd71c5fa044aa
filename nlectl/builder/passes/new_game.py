"""Edits that make a new game start sooner and take less memory, as shortcuts.py's do for a step.

They keep the line numbers. native/game/shortcuts/new_game.c has the functions that they call.
"""

import re
from typing import NamedTuple

from nlectl.errors import BuildError


class _Edit(NamedTuple):
    #: The function whose first match is replaced, or b"" for every match in the file.
    function: bytes
    old: bytes
    new: bytes


_ROWS = rb"for \(y = 0; y < 21; y\+\+\)"
_INNER_COLUMNS = rb"for \(x = 2; x < \(80 - 2\); x\+\+\)"
_INNER_ROWS = rb"for \(y = 1; y < \(21 - 1\); y\+\+\)"
_COMPARISONS = _Edit(b"", rb"!strncmpi\(", b"begin_alike(")

_EDITS = {
    # With that flag kept elsewhere, the table of commands can be shared.
    "cmd": [
        _Edit(b"", rb"efp->flags & 0x02", b"completes(efp)"),
        _Edit(b"", rb"efp->flags (\|= |&= ~)0x02", b"set_completion(efp, condition)"),
    ],
    "display": [
        _Edit(b"", rb"xchar new;\n +int glyph;", b"short new : 2;\nshort glyph : 14;"),
        _Edit(
            b"set_wall_state",
            rb"for \(lev = [^)]*\)",
            b"for (unsigned rows = rows_with_walls(x);"
            b" rows && (lev = &level.locations[x][y = __builtin_ctz(rows)]); rows &= rows - 1)",
        ),
    ],
    "dungeon": [_COMPARISONS],
    "getline": [
        _Edit(b"", rb"extcmdlist\[oindex\]\.flags & 0x02", b"completes(extcmdlist + oindex)")
    ],
    "isaac64": [_Edit(b"", rb"isaac64_reseed\(_ctx,", b"mix_seed(_ctx,")],
    "mklev": [
        _Edit(b"mineralize", _INNER_ROWS, rb"if (has_water(x)) \g<0>"),
        _Edit(
            b"mineralize",
            rb"(%s\s+)%s" % (_INNER_COLUMNS, _INNER_ROWS),
            rb"unsigned rock[80]; find_solid_rock(rock); \1"
            b"for (y = 1; (y = pass_barren_rock(rock[x], x, y, goldprob, gemprob)) < 21; y++)",
        ),
        # Most of the rooms are never used, and their pages stay untouched.
        _Edit(b"mklev", rb"(rooms\[ridx\]\.orig_rtype) = (.*);", rb"if (\1 != \2) \g<0>"),
    ],
    # Safe because the loop leaves the squares between the bounds as they are.
    "mkmaze": [
        _Edit(
            b"bound_digging",
            _ROWS,
            b"for (y = 0; y < 21;"
            b" y = y >= ymin && y < ymax && x > xmin && x < xmax ? ymax : y + 1)",
        )
    ],
    # The fruit's name is the only one that changes, and its first name is read only once. So the
    # table can begin as it ends, and be shared.
    "objects": [_Edit(b"", rb'"slime mold"', b'"fruit"')],
    "objnam": [_COMPARISONS],
    "options": [
        _Edit(b"initoptions_init", rb"\(obj_descr\[.*oc_name\)", b'"slime mold"'),
        _Edit(b"initoptions_finish", rb'obj_descr.* = "fruit";', b""),
    ],
    "vision": [_Edit(b"vision_reset", _ROWS, rb"dig_level(); if (0) \g<0>")],
}

# `begin_alike` is safe because a match of a letter or more needs equal first letters.
_DECLARATIONS = b"""
extern _Bool has_water(int), completes(const void *);
extern unsigned rows_with_walls(int);
extern void find_solid_rock(unsigned *), dig_level(void), set_completion(const void *, int);
extern void mix_seed(void *, const unsigned char *, int);
extern int pass_barren_rock(unsigned, int, int, int, int);
extern int strncmpi(const char *, const char *, int);
static inline _Bool begin_alike(const char *one, const char *other, int size)
{ return (!((*one ^ *other) & ~0x20) || !size) && !strncmpi(one, other, size); }
"""


def apply_edits(source: bytes, module: str) -> bytes:
    """Edit one preprocessed file, of NetHack's or of ours."""
    # Both sets of flags fit in 32 bits, and a kind of monster then takes 64 bytes rather than 72.
    source = source.replace(b"unsigned long mflags1,", b"unsigned mflags1,")
    for function, old, new in _EDITS.get(module, ()):
        body = re.search(rb"(?ms)^%s\(.*?^\}" % function, source) if function else None
        start, end = body.span() if body else (0, 0 if function else len(source))
        text, count = re.subn(old, new, source[start:end], count=1 if function else 0)
        if not count:
            raise BuildError(f"the game's {module}.c no longer has {old.decode()}")
        source = source[:start] + text + source[end:]
    return _DECLARATIONS + source if module in _EDITS else source
