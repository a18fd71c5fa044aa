/* The built-in events of a reward manager, and the managers that hold nothing else. */
#include <string.h>

#include "host.h"

enum { ESCAPE = 0x1b, ANY_HIGH_BYTE = 0xff };
enum { OF_A_COMMAND = NLECTL_AT_PROMPT | NLECTL_ASKED | NLECTL_ASKED_YES_OR_NO };

static bool is_live(const nlectl_slot *slot) { return slot->outcome->status == NLECTL_OK; }

/* ---- Messages ---- */

static bool holds(const char *said, const char *text)
{
    if (!strchr(text, ANY_HIGH_BYTE))
        return strstr(said, text);
    for (const uint8_t *start = (const uint8_t *) said; *start; start++) {
        const uint8_t *at = start, *wanted = (const uint8_t *) text;
        while (*wanted && (*wanted == ANY_HIGH_BYTE ? *at > 0x7f : *at == *wanted))
            at++, wanted++;
        if (!*wanted)
            return true;
    }
    return false;
}

static bool holds_any(const char *said, const char *texts, size_t size)
{
    for (const char *text = texts; text < texts + size; text += strlen(text) + 1)
        if (holds(said, text))
            return true;
    return false;
}

/* The step's pages are read as one line, since the game wraps and splits a long message. */
static bool was_said(const nlectl_slot *slot, const char *texts, size_t size)
{
    size_t pages_size = slot->outcome->messages_size;
    if (!pages_size)
        return false;
    char said[2 * pages_size], *to = said;
    for (const char *from = slot->messages; from < slot->messages + pages_size - 1; from++) {
        if ((from == slot->messages || !from[-1])
            && !strncmp(from, CLOSED_MENU, strlen(CLOSED_MENU)))
            from += strlen(from);
        if (!*from)
            *to++ = ' ';
        *to++ = !*from || *from == '\n' ? ' ' : *from;
    }
    *to = '\0';
    return holds_any(said, texts, size);
}

#define WAS_SAID(slot, text) was_said(slot, text, sizeof text)

static bool is_last_message(const nlectl_slot *slot, const nlectl_watch *watch)
{
    const struct frame *frame = frame_of(slot);
    if (!is_live(slot) || !frame->message[0])
        return false;
    char message[MESSAGE_SIZE + 1] = "";
    memcpy(message, frame->message, MESSAGE_SIZE);
    return holds_any(message, watch->data, watch->size);
}

/* ---- What the hero did ---- */

/* The wanted name is in lower case, with single spaces and no articles. */
static bool is_named(const char *given, const char *wanted)
{
    char plain[NLECTL_GIVEN_NAME_SIZE + 1] = "", *end = plain;
    while (*(given += strspn(given, " \t"))) {
        char *word = end + (end > plain);
        size_t length = strcspn(given, " \t");
        for (size_t i = 0; i < length; i++, given++)
            word[i] = *given >= 'A' && *given <= 'Z' ? *given - 'A' + 'a' : *given;
        word[length] = '\0';
        if (strcmp(word, "a") && strcmp(word, "an") && strcmp(word, "the")) {
            if (word > end)
                *end = ' ';
            end = word + length;
        }
        *end = '\0';
    }
    return !strcmp(plain, wanted);
}

static bool fits(const nlectl_event *event, const nlectl_event *pattern)
{
#define FITS(field) (pattern->field == NLECTL_ANY || pattern->field == event->field)
    return FITS(kind) && FITS(object) && FITS(appearance) && FITS(artifact) && FITS(blessing)
           && FITS(enchantment) && FITS(species) && FITS(form)
           && (!pattern->given_name[0] || is_named(event->given_name, pattern->given_name));
#undef FITS
}

static bool hero_did(const nlectl_slot *slot, const nlectl_watch *watch)
{
    const nlectl_event *patterns = watch->data;
    for (int i = 0; i < slot->events->count; i++)
        for (size_t p = 0; p < watch->size / sizeof *patterns; p++)
            if (fits(&slot->events->list[i], &patterns[p]))
                return true;
    return false;
}

/* ---- Places ---- */

static uint8_t entry(const nlectl_watch *watch, size_t glyph)
{
    return glyph < watch->size ? ((const uint8_t *) watch->data)[glyph] : 0;
}

static bool is_underfoot(const nlectl_slot *slot, const nlectl_watch *watch)
{
    const nlectl_place *place = &frame_of(slot)->place;
    int bit = place->alignment >= -1 && place->alignment <= 1 ? place->alignment + 1 : 3;
    bool is_found = (entry(watch, place->terrain) >> bit & 1) || entry(watch, place->trap);
    for (int i = 0; i < place->object_count && !is_found; i++)
        is_found = entry(watch, place->objects[i]);
    return is_found;
}

static bool is_on_screen(const nlectl_slot *slot, const nlectl_watch *watch)
{
    for (size_t row = 0; row < MAP_ROWS; row++)
        for (size_t column = 0; column < MAP_COLUMNS; column++)
            if (entry(watch, frame_of(slot)->glyphs[row][column]))
                return true;
    return false;
}

static bool is_at(const nlectl_slot *slot, const nlectl_watch *watch)
{
    const nlectl_place *place = &frame_of(slot)->place;
    return place->is_first_level && place->x == watch->x && place->y == watch->y;
}

/* ---- Commands, which may take a second step for their question ---- */

static bool gave_command(const nlectl_slot *slot, const nlectl_watch *watch, int key,
                         uint8_t *state)
{
    const int32_t *misc = frame_of(slot)->misc;
    bool at_prompt =
        is_live(slot) && (misc[WAITS_FOR_KEY] || misc[WAITS_FOR_LINE] || misc[WAITS_FOR_SPACE]);
    uint8_t before = *state;
    *state = (before & ~OF_A_COMMAND) | (at_prompt ? NLECTL_AT_PROMPT : 0);

    bool is_done = false;
    if (before & NLECTL_ASKED)
        is_done = before & NLECTL_ASKED_YES_OR_NO ? key == 'y' : key != ESCAPE;
    else if (key != watch->key || before & NLECTL_AT_PROMPT || !is_underfoot(slot, watch))
        return false;
    else if (at_prompt)
        *state |= NLECTL_ASKED | (WAS_SAID(slot, "[yn") ? NLECTL_ASKED_YES_OR_NO : 0);
    else
        is_done = !WAS_SAID(slot, "[yn"); /* or else the slot has declined for the agent */
    return is_done && !WAS_SAID(slot, "Never mind");
}

static bool gave_command_unseen(const nlectl_slot *slot, const nlectl_watch *watch, int key,
                                uint8_t *state)
{
    if (key == 'y' && *state & NLECTL_ASKED)
        return true;
    bool is_given = key == watch->key && !is_on_screen(slot, watch);
    *state = (*state & ~NLECTL_ASKED) | (is_given ? NLECTL_ASKED : 0);
    return false;
}

bool nlectl_has_occurred(const nlectl_slot *slot, const nlectl_watch *watch, int key,
                         uint8_t *state)
{
    switch (watch->kind) {
    case NLECTL_WATCH_MESSAGE: return was_said(slot, watch->data, watch->size);
    case NLECTL_WATCH_HERO: return hero_did(slot, watch);
    case NLECTL_WATCH_LOCATION: return is_underfoot(slot, watch);
    case NLECTL_WATCH_COORDINATES: return is_at(slot, watch);
    case NLECTL_WATCH_COMMAND: return gave_command(slot, watch, key, state);
    case NLECTL_WATCH_LAST_MESSAGE: return is_last_message(slot, watch);
    case NLECTL_WATCH_COMMAND_UNSEEN: return gave_command_unseen(slot, watch, key, state);
    case NLECTL_WATCH_STAIRS: return frame_of(slot)->internal[ON_STAIRS_DOWN];
    default: return false;
    }
}

/* ---- Managers. nlectl/levels/rewards.py does the same for those that hold a user's code ---- */

struct standing {
    double reward;
    bool is_complete, opens_stairs, has_failed;
};

static uint8_t *state_for(nlectl_slot *slot, const nlectl_watch *watch)
{
    return &slot->progress.watches[watch - slot->watches];
}

static struct standing judge_event(nlectl_slot *slot, const nlectl_watch *event, int key,
                                   bool is_open)
{
    uint8_t *state = state_for(slot, event);
    bool occurs = is_open && nlectl_has_occurred(slot, event, key, state);
    if (occurs)
        *state |= NLECTL_HAPPENED | (event->repeatable ? 0 : NLECTL_ACHIEVED);
    bool has_happened = *state & (NLECTL_HAPPENED | NLECTL_ACHIEVED);
    return (struct standing) {
        .reward = occurs ? event->reward : 0,
        .is_complete = *state & NLECTL_ACHIEVED,
        .opens_stairs = has_happened,
        .has_failed = has_happened && event->is_failure,
    };
}

static struct standing judge_manager(nlectl_slot *slot, const nlectl_watch *manager, int key)
{
    struct standing all = {.opens_stairs = true};
    bool is_sequence = manager->kind == NLECTL_WATCH_SEQUENCE, has_had_turn = false;
    bool suffices = false, requires_any = false, lacks_any = false;
    const nlectl_watch *last = manager + manager->parts;
    for (const nlectl_watch *part = manager + 1; part <= last; part += 1 + part->parts) {
        uint8_t state = *state_for(slot, part);
        bool is_stage = is_sequence && !part->is_failure, is_open = !(state & NLECTL_ACHIEVED);
        if (is_stage) {
            is_open = is_open && !(state & NLECTL_HAPPENED) && !has_had_turn;
            has_had_turn |= is_open;
        }
        struct standing one = part->kind <= NLECTL_WATCH_SEQUENCE
                                  ? judge_manager(slot, part, key)
                                  : judge_event(slot, part, key, is_open);
        all.reward += one.reward;
        all.has_failed |= one.has_failed;
        suffices |= !is_sequence && part->is_sufficient && one.is_complete;
        if (is_sequence ? is_stage : part->is_required) {
            requires_any = true;
            lacks_any |= !(is_sequence ? one.opens_stairs : one.is_complete);
            all.opens_stairs &= one.opens_stairs;
        }
    }
    all.is_complete = suffices || (requires_any && !lacks_any);
    return all;
}

void judge_watches(nlectl_slot *slot, int key)
{
    struct standing standing = judge_manager(slot, slot->watches, key);
    slot->earned = standing.reward;
    if (standing.has_failed)
        slot->outcome->verdict = NLECTL_FAILED;
    else if (standing.is_complete)
        slot->outcome->verdict = NLECTL_SUCCEEDED;
    else if (!standing.opens_stairs)
        slot->outcome->verdict = NLECTL_UNDECIDED;
}
