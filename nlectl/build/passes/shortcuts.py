"""Makes NetHack take the shortcuts in native/game/shortcuts/, each of which says why it is safe.

Only the release profile takes them, so the debug profile is the plain path to check them against.
"""

import re

from nlectl.errors import BuildError

#: Functions that a shortcut stands in for, as in `linkage.REPLACED`.
WRAPPED = {
    "dogmove": ("can_reach_location",),
    "objnam": ("makeplural",),
    "options": ("match_optname",),
    "termcap": ("cmov",),
    "topl": ("putsyms",),
}

_SHORT_STATUS = b"""\\g<0>
extern _Bool status_is_as_before(_Bool);
extern void finish_status(_Bool);
if (status_is_as_before(update_all || blstats[idx][BL_XP].thresholds)) {
    blstats[idx][BL_TIME].a.a_long = moves;
    valset[BL_TIME] = 0;
    finish_status(flags.time && eval_notify_windowport_field(BL_TIME, valset, idx));
    return;
}""".replace(b"\n", b" ")  # the line numbers stay

#: For a module: the function to edit, the first text in it to replace, and the new text.
_EDITS = {
    "botl": (rb"bot_via_windowport", rb"now_or_before_idx = idx;", _SHORT_STATUS),
    "vision": (
        rb"vision_recalc",
        rb"recalc_mapseen\(\)",
        b"extern void note_view(_Bool); note_view(control == 2)",
    ),
}


def apply_edits(source: bytes, module: str) -> bytes:
    """Edit one preprocessed file."""
    if module not in _EDITS:
        return source
    function, old, new = _EDITS[module]
    found = re.search(rb"(?ms)^%s\((?:(?!^\}).)*?(%s)" % (function, old), source)
    if not found:
        raise BuildError(f"the game's {function.decode()} no longer has the code to edit")
    return source[: found.start(1)] + re.sub(old, new, found[1]) + source[found.end(1) :]
