"""Makes NetHack take the shortcuts in native/game/shortcuts/, each of which says why it is safe.

Only the release profile takes them, so the debug profile is the reference to test them against.
"""

import re

from nlectl.errors import BuildError

#: Functions that a shortcut stands in for, as in `linkage.REPLACED`.
WRAPPED = {
    "display": ("docrt", "row_refresh"),
    "dogmove": ("can_reach_location", "find_targ"),
    "mon": ("mfndpos",),
    "monmove": ("should_displace",),
    "objnam": ("makeplural", "nextobuf"),
    "options": ("match_optname",),
    "termcap": ("cmov",),
    "topl": ("putsyms",),
    "vision": ("vision_recalc",),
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

#: For a module: a function to edit, the first text in it to replace, and the new text.
_EDITS = {
    "botl": [(rb"bot_via_windowport", rb"now_or_before_idx = idx;", _SHORT_STATUS)],
    "detect": [
        (
            rb"reveal_terrain",
            rb"y = 0; y < 21; y\+\+\)",
            b"y = 0; (y = full || swallowed ? y : next_row_to_reveal(x, y)) < 21; y++)",
        ),
    ],
    "display": [
        (rb"flush_screen", rb"y = 0; y < 21;", b"y = 0; (y = next_row_to_draw(y)) < 21;"),
    ],
    "dogmove": [
        (
            rb"dog_goal",
            rb" obj; obj = obj->nobj",
            b" (obj = next_item_within(obj, min_x, max_x, min_y, max_y)); obj = obj->nobj",
        ),
    ],
    "monmove": [
        (
            rb"m_move",
            rb" otmp; otmp = otmp->nobj",
            b" (otmp = next_item_within(otmp, lmx, oomx, lmy, oomy)); otmp = otmp->nobj",
        ),
        # Safe because both calls change nothing, and their answers are read only in these cases.
        (rb"distfleeck", rb"sawscary = onscary", b"sawscary = *nearby && onscary"),
        (rb"set_apparxy", rb"money_cnt\(", b"mtmp->data->mlet != S_XORN ? 0 : money_cnt("),
    ],
    "pager": [(rb"look_all", rb"x <= hi_x;", b"(x = next_column_to_list(x, y)) <= hi_x;")],
    # It completes what the shortcut for vision_recalc has put off.
    "teleport": [(rb"level_tele", rb"lsav = u\.uz;", b"update_stale_overview(); lsav = u.uz;")],
    "wintty": [
        (rb"process_menu_window", rb"cp = curr->str;", b"cp = text_to_draw(curr->str);"),
        (
            rb"process_text_window",
            rb"cp = &cw->data\[i\]\[1\],",
            b"cp = text_to_draw(cw->data[i] + 1),",
        ),
    ],
}
_DECLARATIONS = (
    b"int next_column_to_list(int, int), next_row_to_draw(int), next_row_to_reveal(int, int); "
    b"struct obj *next_item_within(struct obj *, int, int, int, int); "
    b"void update_stale_overview(void); char *text_to_draw(char *);\n"
)


def apply_edits(source: bytes, module: str) -> bytes:
    """Edit one preprocessed file."""
    for function, old, new in _EDITS.get(module, ()):
        found = re.search(rb"(?ms)^%s\((?:(?!^\}).)*?(%s)" % (function, old), source)
        if not found:
            raise BuildError(f"the game's {function.decode()} no longer has the code to edit")
        source = source[: found.start(1)] + re.sub(old, new, found[1]) + source[found.end(1) :]
    return _DECLARATIONS + source if module in _EDITS else source
