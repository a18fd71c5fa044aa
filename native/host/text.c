/* Writes a scene as text. The scene may be any bytes, since a user's array holds it. */
#include <string.h>

#include "host.h"

enum { STRENGTH_18 = 18, STRENGTH_18_100 = 118 };

struct writer {
    const nlectl_scene *scene;
    const nlectl_fact *first, *end;
    char *at, *limit;
};

#define EACH_FACT(fact, w) for (const nlectl_fact *fact = (w)->first; fact < (w)->end; fact++)

static void put_char(struct writer *w, char c)
{
    if (w->at < w->limit)
        *w->at++ = c;
}

/* Anything but printable ASCII becomes "?", so that a name cannot begin a line of its own. */
static void put_up_to(struct writer *w, const void *text, size_t most)
{
    size_t room = w->limit - w->at, length = strnlen(text, most < room ? most : room);
    const uint8_t *restrict from = text;
    char *restrict to = w->at;
    for (size_t i = 0; i < length; i++)
        to[i] = (uint8_t) (from[i] - ' ') < 0x7f - ' ' ? from[i] : from[i] == '\n' ? ' ' : '?';
    w->at += length;
}

/* Ours are too short for a call of the C library to pay. */
static void put(struct writer *w, const char *ours)
{
    char *to = w->at;
    for (const char *limit = w->limit; *ours && to < limit;)
        *to++ = *ours++;
    w->at = to;
}

static void put_number(struct writer *w, int64_t number)
{
    char digits[24], *first = digits + sizeof digits - 1;
    uint64_t rest = number < 0 ? -(uint64_t) number : (uint64_t) number;
    *first = '\0';
    do
        *--first = '0' + rest % 10;
    while (rest /= 10);
    if (number < 0)
        *--first = '-';
    put(w, first);
}

static void put_labelled(struct writer *w, const char *label, int64_t number)
{
    put(w, label);
    put_number(w, number);
}

static size_t text_of(const struct writer *w, const nlectl_fact *fact, const char **text)
{
    size_t size = sizeof w->scene->text, start = fact->text < size ? fact->text : size;
    *text = w->scene->text + start;
    return strnlen(*text, size - start);
}

static void put_fact(struct writer *w, const nlectl_fact *fact)
{
    if (fact->text < sizeof w->scene->text)
        put_up_to(w, w->scene->text + fact->text, sizeof w->scene->text - fact->text);
}

static void put_each(struct writer *w, nlectl_fact_kind kind, const char *before)
{
    EACH_FACT(fact, w)
    if (fact->kind == kind) {
        put(w, before);
        put_fact(w, fact);
    }
}

static bool has(const struct writer *w, nlectl_fact_kind kind)
{
    EACH_FACT(fact, w)
    if (fact->kind == kind)
        return true;
    return false;
}

static void put_way(struct writer *w, int east, int south)
{
    if (south) {
        put_labelled(w, " ", south < 0 ? -south : south);
        put(w, south < 0 ? " north" : " south");
    }
    if (east) {
        put_labelled(w, " ", east < 0 ? -east : east);
        put(w, east < 0 ? " west" : " east");
    }
    if (!east && !south)
        put(w, " here");
}

/* A line that lists the facts of the kinds from `first` to `last`. */
static void put_list(struct writer *w, const char *label, int first, int last, const char *if_none,
                     void (*put_one)(struct writer *, const nlectl_fact *))
{
    const char *before = " ";
    put(w, label);
    EACH_FACT(fact, w)
    if (fact->kind >= first && fact->kind <= last) {
        put(w, before);
        put_one(w, fact);
        before = "; ";
    }
    put(w, *before == ' ' ? if_none : "");
    put_char(w, '\n');
}

/* The game's messages share a line, as on the screen. Each notice has one of its own. */
static void write_messages(struct writer *w)
{
    const char *start = w->at;
    int last = 0;
    EACH_FACT(fact, w)
    {
        if (fact->kind < NLECTL_FACT_MESSAGE || fact->kind > NLECTL_FACT_MESSAGES_LEFT_OUT)
            continue;
        bool joins = last == NLECTL_FACT_MESSAGE && fact->kind == last;
        put(w, joins ? "  " : last ? "\nMessage: " : "Message: ");
        if ((last = fact->kind) == NLECTL_FACT_MESSAGES_LEFT_OUT) {
            put_number(w, fact->number);
            put(w, " earlier messages are left out.");
        }
        put_fact(w, fact);
    }
    if (w->at != start)
        put_char(w, '\n');
}

/* Without its empty margins. */
static void write_map(struct writer *w)
{
    const nlectl_fact *top = NULL, *bottom = NULL;
    size_t margin = MAP_COLUMNS;
    const char *row;
    EACH_FACT(fact, w)
    {
        size_t length = fact->kind == NLECTL_FACT_MAP_ROW ? text_of(w, fact, &row) : 0, indent = 0;
        if (!length)
            continue;
        while (indent < margin && indent < length && row[indent] == ' ')
            indent++;
        margin = indent, top = top ? top : fact, bottom = fact;
    }
    put(w, "Map:\n");
    for (const nlectl_fact *fact = top; top && fact <= bottom; fact++) {
        size_t length = text_of(w, fact, &row);
        if (length > margin)
            put_up_to(w, row + margin, length - margin);
        put_char(w, '\n');
    }
}

static void write_hero(struct writer *w)
{
    put_each(w, NLECTL_FACT_NAME, "You: ");
    put_each(w, NLECTL_FACT_RANK, " the ");
    put_each(w, NLECTL_FACT_ALIGNMENT, ", a ");
    put_each(w, NLECTL_FACT_GENDER, " ");
    put_each(w, NLECTL_FACT_RACE, " ");
    put_each(w, NLECTL_FACT_ROLE, " ");
    put_each(w, NLECTL_FACT_CIRCUMSTANCE, ", ");
    put_char(w, '\n');
}

static void put_branch(struct writer *w, const nlectl_fact *fact)
{
    put_fact(w, fact);
    if (fact->number)
        put_labelled(w, ", level ", fact->number);
    put_labelled(w, ", at x=", w->scene->x);
    put_labelled(w, " y=", w->scene->y);
}

static void put_ray(struct writer *w, const nlectl_fact *ray)
{
    put(w, ray->south < 0 ? "north" : ray->south ? "south" : "");
    put(w, ray->east < 0 ? "west: " : ray->east ? "east: " : ": ");
    if (ray->number) {
        put_number(w, ray->number);
        put(w, ray->mark == NLECTL_CORRIDOR ? " corridor, then "
               : ray->mark == NLECTL_AIR    ? " air, then "
                                            : " floor, then ");
    }
    put_fact(w, ray);
}

static void put_thing(struct writer *w, const nlectl_fact *thing)
{
    if (thing->kind == NLECTL_FACT_THINGS_LEFT_OUT) {
        put_number(w, thing->number);
        put(w, " more things further away");
        return;
    }
    if (thing->kind == NLECTL_FACT_MONSTER)
        put(w, thing->mark == NLECTL_TAME       ? "tame "
               : thing->mark == NLECTL_PEACEFUL ? "peaceful "
                                                : "");
    if (thing->kind == NLECTL_FACT_OBJECT && thing->number > 1) {
        put_number(w, thing->number);
        put_char(w, ' ');
    }
    put_fact(w, thing);
    put_way(w, thing->east, thing->south);
    if (thing->kind == NLECTL_FACT_OBJECT && thing->mark)
        put(w, thing->mark == NLECTL_ON_PILE ? " (on top of a pile)" : " (out of sight)");
    if (thing->kind >= NLECTL_FACT_FEATURE && thing->number > 1) {
        put_labelled(w, " (the nearest of ", thing->number);
        put(w, " squares)");
    }
}

static void put_strength(struct writer *w, int64_t strength)
{
    if (strength <= STRENGTH_18 || strength > STRENGTH_18_100) {
        put_labelled(w, " St:", strength > STRENGTH_18 ? strength - 100 : strength);
    } else if (strength == STRENGTH_18_100) {
        put(w, " St:18/**");
    } else {
        put(w, " St:18/");
        put_labelled(w, strength - STRENGTH_18 < 10 ? "0" : "", strength - STRENGTH_18);
    }
}

static void write_status(struct writer *w)
{
    static const struct {
        const char *label;
        enum blstat index;
    } fields[] = {
        {"Status: Depth:", NLE_BL_DEPTH},
        {" HP:", NLE_BL_HP},
        {"/", NLE_BL_HPMAX},
        {" Power:", NLE_BL_ENE},
        {"/", NLE_BL_ENEMAX},
        {" AC:", NLE_BL_AC},
        {" Level:", NLE_BL_XP},
        {" Gold:", NLE_BL_GOLD},
        {" Score:", NLE_BL_SCORE},
        {" Turn:", NLE_BL_TIME},
        {NULL, NLE_BL_STR125},
        {" Dx:", NLE_BL_DEX},
        {" Co:", NLE_BL_CON},
        {" In:", NLE_BL_INT},
        {" Wi:", NLE_BL_WIS},
        {" Ch:", NLE_BL_CHA},
        {" Exp:", NLE_BL_EXP},
    };
    const int64_t *stats = w->scene->blstats;
    if (!stats[NLE_BL_HPMAX]) {
        put(w, "Status: not shown, as the option status_updates is off\n");
        return;
    }
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (fields[i].label)
            put_labelled(w, fields[i].label, stats[fields[i].index]);
        else
            put_strength(w, stats[fields[i].index]);
    }
    if (stats[NLE_BL_HD])
        put_labelled(w, " HD:", stats[NLE_BL_HD]);
    put_each(w, NLECTL_FACT_CONDITION, " ");
    put_char(w, '\n');
}

static void put_lettered(struct writer *w, const nlectl_fact *fact)
{
    put_up_to(w, &fact->mark, 1);
    put(w, " - ");
    put_fact(w, fact);
}

static void write_inventory(struct writer *w)
{
    put(w, "Inventory:\n");
    EACH_FACT(fact, w)
    if (fact->kind == NLECTL_FACT_ITEM) {
        put_lettered(w, fact);
        put_char(w, '\n');
    }
}

static void put_spell(struct writer *w, const nlectl_fact *spell)
{
    put_lettered(w, spell);
    if (spell->number)
        put_labelled(w, " (level ", spell->number);
    put(w, spell->number ? ")" : " (forgotten)");
}

static void put_entries(struct writer *w, const nlectl_prompt *prompt, bool is_menu)
{
    for (size_t row = 0; row < NLECTL_PROMPT_ROWS; row++) {
        int count = prompt->prompt_selected[row];
        if (!*prompt->prompt_strs[row])
            continue;
        if (prompt->prompt_letters[row]) {
            put_up_to(w, &prompt->prompt_letters[row], 1);
            put(w, !is_menu ? ": " : count ? " + " : " - ");
        }
        put_up_to(w, prompt->prompt_strs[row], TEXT_WIDTH);
        if (count > 0) {
            put_labelled(w, " (", count);
            put(w, " of them)");
        }
        put(w, is_menu ? "\n" : "; ");
    }
}

static void put_prompts_detail(struct writer *w, const nlectl_prompt *prompt)
{
    const int32_t *state = prompt->prompt;
    size_t size = sizeof prompt->prompt_text;
    size_t start = strnlen((const char *) prompt->prompt_text, size - 2) + 1;
    const uint8_t *detail = prompt->prompt_text + start;
    if (state[NLECTL_KIND] == NLECTL_PROMPT_POSITION) {
        put(w, "\nCursor: ");
        put_up_to(w, detail, size - start);
        put_way(w, (int8_t) state[NLECTL_CURSOR_X] - w->scene->x,
                (int8_t) state[NLECTL_CURSOR_Y] - w->scene->y);
    } else if (*detail) {
        put(w, state[NLECTL_KIND] == NLECTL_PROMPT_LINE ? "\nTyped so far: " : " ");
        put_up_to(w, detail, size - start);
    }
    if (state[NLECTL_PAGES] > 1) {
        put_labelled(w, " (page ", state[NLECTL_PAGE]);
        put_labelled(w, " of ", state[NLECTL_PAGES]);
        put_char(w, ')');
    }
    if (state[NLECTL_COUNT])
        put_labelled(w, "\nCount so far: ", state[NLECTL_COUNT]);
    put_char(w, '\n');
}

static void write_prompt(struct writer *w)
{
    static const struct {
        const char *heading, *keys;
    } kinds[] = {
        [NLECTL_PROMPT_MORE] = {"More follows: press space.", NULL},
        [NLECTL_PROMPT_KEY] = {"Question, answered with one key: ", ""},
        [NLECTL_PROMPT_LINE] = {"Question, answered with a line and enter: ",
                                "any character: type it; backspace: erase one; enter: finish; "},
        [NLECTL_PROMPT_TEXT] = {"Text; space turns the page:", "space: go on; "},
        [NLECTL_PROMPT_PICK_ONE] = {"Menu; pick one:", "an entry's letter: pick it; "},
        [NLECTL_PROMPT_PICK_ANY] = {"Menu; pick any, then press enter:",
                                    "an entry's letter: pick it (+) or unpick it (-); "
                                    ".: pick all; enter: finish; "},
        [NLECTL_PROMPT_DIRECTION] = {"Question, answered with one key: ", ""},
        [NLECTL_PROMPT_COUNT] = {"A count is being typed: ",
                                 "a digit: go on; backspace: erase one; any other: answer; "},
        [NLECTL_PROMPT_POSITION] = {"Move the cursor, and choose a square for ",
                                    "a direction moves the cursor, in capitals by 8; "},
    };
    const nlectl_prompt *prompt = &w->scene->prompt;
    uint32_t kind = prompt->prompt[NLECTL_KIND];
    if (!kind || kind >= sizeof kinds / sizeof *kinds)
        return;
    bool is_window = kind >= NLECTL_PROMPT_TEXT && kind <= NLECTL_PROMPT_PICK_ANY;
    put(w, kinds[kind].heading);
    put_up_to(w, prompt->prompt_text, sizeof prompt->prompt_text);
    put_prompts_detail(w, prompt);
    if (is_window)
        put_entries(w, prompt, true);
    if (!kinds[kind].keys)
        return;
    put(w, "Keys: ");
    put(w, kinds[kind].keys);
    if (!is_window)
        put_entries(w, prompt, false);
    else if (kind != NLECTL_PROMPT_TEXT && prompt->prompt[NLECTL_PAGES] > 1)
        put(w, ">: next page; <: previous page; ");
    if (kind == NLECTL_PROMPT_KEY && memchr(prompt->prompt_letters, '*', NLECTL_PROMPT_ROWS))
        put(w, "a letter: choose it; *: list them all; ");
    else if (kind == NLECTL_PROMPT_KEY)
        put(w, *prompt->prompt_letters ? "a key in the brackets: answer; " : "any key: answer; ");
    put(w, "escape: cancel\n");
}

static void write_part(struct writer *w, nlectl_text_part part)
{
    if (part == NLECTL_PART_MESSAGE) {
        write_messages(w);
    } else if (part == NLECTL_PART_PROMPT) {
        write_prompt(w);
    } else if (part == NLECTL_PART_ENDING && *w->scene->ending) {
        put(w, "The game is over: ");
        put_up_to(w, w->scene->ending, sizeof w->scene->ending);
        put(w, ".\n");
    } else if (!w->scene->blstats[NLE_BL_TIME]) {
        return; /* the game has not begun */
    } else if (part == NLECTL_PART_MAP) {
        write_map(w);
    } else if (part == NLECTL_PART_HERO) {
        write_hero(w);
    } else if (part == NLECTL_PART_PLACE) {
        put_list(w, "Place:", NLECTL_FACT_BRANCH, NLECTL_FACT_BRANCH, " unknown", put_branch);
    } else if (part == NLECTL_PART_UNDERFOOT) {
        put_list(w, "Underfoot:", NLECTL_FACT_UNDERFOOT, NLECTL_FACT_UNDERFOOT, " unknown",
                 put_fact);
    } else if (part == NLECTL_PART_AROUND) {
        put_list(w, "Around:", NLECTL_FACT_RAY, NLECTL_FACT_RAY, " unknown", put_ray);
    } else if (part == NLECTL_PART_IN_VIEW) {
        put_list(w, "In view:", NLECTL_FACT_MONSTER, NLECTL_FACT_THINGS_LEFT_OUT, " nothing",
                 put_thing);
    } else if (part == NLECTL_PART_UNEXPLORED) {
        put_list(w, "Unexplored beyond:", NLECTL_FACT_WAY, NLECTL_FACT_WAY, " nothing known",
                 put_thing);
    } else if (part == NLECTL_PART_STATUS) {
        write_status(w);
    } else if (part == NLECTL_PART_INVENTORY) {
        write_inventory(w);
    } else if (part == NLECTL_PART_SPELLS && has(w, NLECTL_FACT_SPELL)) {
        put_list(w, "Spells:", NLECTL_FACT_SPELL, NLECTL_FACT_SPELL, "", put_spell);
    }
}

size_t nlectl_write_text(const nlectl_scene *scene, const uint8_t *parts, size_t part_count,
                         char *text, size_t capacity)
{
    size_t count = scene->fact_count < NLECTL_MAX_FACTS ? scene->fact_count : NLECTL_MAX_FACTS;
    struct writer w = {scene, scene->facts, scene->facts + count, text, text + capacity};
    for (size_t i = 0; i < part_count; i++)
        write_part(&w, parts[i]);
    return w.at - text - (w.at > text && w.at[-1] == '\n');
}
