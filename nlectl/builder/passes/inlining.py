"""Lets the optimiser inline a few small, hot functions into the other files that call them.

Each caller gets a `gnu_inline` copy, which is never emitted. That is the part of link-time
optimisation that speeds up the game, and it works for every target.
"""

import re
from collections.abc import Callable

from nlectl.errors import BuildError

_INLINED = {
    "attrib": "acurr acurrstr",
    "cmd": "isok",
    "dbridge": "is_lava is_moat is_pool",
    "dungeon": "depth on_level",
    "hack": "may_dig money_cnt",
    "hacklib": "dist2 distmin eos highc lowc online2 sgn",
    "invent": "sobj_at",
    "mkobj": "clear_splitobjs",
    "mon": "curr_mon_load max_mon_load monnear",
    "mondata": "attacktype attacktype_fordmg dmgtype dmgtype_fromattack monsndx ranged_attk",
    "monmove": "closed_door",
    "mthrowu": "m_carrying",
    "trap": "t_at",
    "vault": "hidden_gold",
    "zap": "obj_resists",
}
_MARK = "inline_copy_of_"


def copies_source(read: Callable[[str], str]) -> str:
    """A C file with a copy of each function. `read` gives the text at a path."""
    pieces = ['#include "hack.h"']
    for module, names in _INLINED.items():
        path = f"nethack/src/{module}.c"
        source = read(path)
        for name in names.split():
            found = re.search(rf"^[\w *]+\n{name}\(.*?^\}}", source, re.MULTILINE | re.DOTALL)
            if not found:
                raise BuildError(f"the game's {module}.c no longer defines {name}")
            line = source.count("\n", 0, found.start()) + 1
            start = f'{_MARK}{name}\n#line {line} "{path}"\n'
            pieces.append(f"{start}extern inline __attribute__((gnu_inline)) {found[0]}")
    return "\n".join(pieces) + "\n"


def add_copies(source: bytes, module: str, copies: bytes) -> bytes:
    """Append to a preprocessed file those of the preprocessed `copies` that it calls."""
    _, *parts = re.split(rb"%s(\w+)" % _MARK.encode(), copies)
    own = _INLINED.get(module, "").encode().split()
    # The first mention is the header's declaration.
    return source + b"".join(
        copy
        for name, copy in zip(parts[::2], parts[1::2], strict=True)
        if name not in own and len(re.findall(rb"%s ?\(" % name, source)) > 1
    )
