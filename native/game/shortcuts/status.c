/*
 * A fast path for the status lines, whose every field NetHack reformats after each command.
 *
 * Safe because `struct inputs` holds the inputs of every field except the time. NetHack keeps
 * the last two sets of fields; once both were made from these inputs, it would find no change.
 */
#include "game.h"
#include "hack.h"
#include "wintty.h"

static struct inputs {
    int64_t stats[BLSTATS_SIZE];
    int16_t form, own_form, gold_code, gold_symbol;
    bool conditions[13], display[6], female;
    char name[PL_NSIZ];
} last;
static int runs_on_last;
static bool has_had_highlights; /* highlights expire, which changes a field with no new input */

bool status_is_as_before(bool is_redrawn)
{
    struct inputs now = {
        .form = u.umonnum,
        .own_form = u.umonster,
        .gold_code = context.rndencode,
        .gold_symbol = showsyms[COIN_CLASS + SYM_OFF_O],
        .display = {flags.showscore, flags.showexp, flags.time, iflags.wc2_hitpointbar,
                    iflags.in_dumplog, iflags.invis_goldsym},
        .female = flags.female,
    };
    read_status(now.stats); /* first, as weighing the inventory can change Flying */
    bool conditions[SIZE(now.conditions)] = {
        Stoned,
        Slimed,
        Strangled,
        Sick && u.usick_type & SICK_VOMITABLE,
        Sick && u.usick_type & SICK_NONVOMITABLE,
        Blind,
        Deaf,
        Stunned,
        Confusion,
        Hallucination,
        Levitation,
        Flying,
        u.usteed,
    };
    memcpy(now.conditions, conditions, sizeof conditions);
    memcpy(now.name, plname, sizeof now.name);

    has_had_highlights |= iflags.hilite_delta || iflags.wc2_hitpointbar;
    if (is_redrawn || has_had_highlights || memcmp(&now, &last, sizeof now)) {
        last = now;
        runs_on_last = 0;
    }
    return runs_on_last == 2 || (runs_on_last++, false);
}

/* The remaining work of a status update that status_is_as_before has skipped. */
void finish_status(bool time_has_changed)
{
    if (!time_has_changed && !context.botlx)
        return;
    int64_t *shown = game_frame()->blstats, condition = shown[NLE_BL_CONDITION];
    memcpy(shown, last.stats, sizeof last.stats);
    shown[NLE_BL_CONDITION] = condition;
    note_position_and_time();
    if (wanted(WANT_TERMINAL))
        tty_status_update(context.botlx ? BL_RESET : BL_FLUSH, NULL, 0, 0, NO_COLOR, NULL);
}
