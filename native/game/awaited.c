/* What the game waits for, and which keys it offers, from the functions that are reading a key. */
#include "game.h"
#include "hack.h"
#include "func_tab.h"
#include "wintty.h"

extern boolean xwaitingforspace;
boolean accept_menu_prefix(int (*command)(void));
char *stock_parse(void);
int stock_get_count(char *allowed, int first_key, long most, long *count, int is_remembered);
int stock_getdir(const char *text);
int stock_getpos(coord *position, int must_pick, const char *goal);
void stock_process_menu_window(winid window, struct WinDesc *contents);
void stock_process_text_window(winid window, struct WinDesc *contents);
void stock_dmore(struct WinDesc *contents, const char *keys);

struct question question;
struct reading reading;

char *parse(void)
{
    reading.command_keys = 0;
    names_are_held = false;
    return stock_parse();
}

char get_count(char *allowed, int first_key, long most, long *count, int is_remembered)
{
    reading.in_count = true;
    char key = stock_get_count(allowed, first_key, most, count, is_remembered);
    reading.in_count = false;
    return key;
}

int getdir(const char *text)
{
    reading.in_direction = true;
    int is_given = stock_getdir(text);
    reading.in_direction = false;
    return is_given;
}

int getpos(coord *position, int must_pick, const char *goal)
{
    reading.goal = goal ? goal : "desired location";
    int result = stock_getpos(position, must_pick, goal);
    reading.goal = NULL;
    return result;
}

void process_menu_window(winid window, struct WinDesc *contents)
{
    struct WinDesc *outer_menu = reading.menu;
    reading.menu = contents;
    stock_process_menu_window(window, contents);
    reading.menu = outer_menu;
}

void process_text_window(winid window, struct WinDesc *contents)
{
    reading.text = contents;
    reading.text_page = 0;
    stock_process_text_window(window, contents);
    reading.text = NULL;
}

/* The tty port waits here at the end of each page. */
void dmore(struct WinDesc *contents, const char *keys)
{
    if (contents == reading.menu)
        reading.menu_keys = keys;
    stock_dmore(contents, keys);
    reading.text_page++;
}

static bool takes_count(void) { return question.choices && strchr(question.choices, '#'); }

static nlectl_prompt_kind awaited(void)
{
    if (xwaitingforspace) {
        if (reading.text)
            return NLECTL_PROMPT_TEXT;
        if (!reading.menu || ttyDisplay->inmore)
            return NLECTL_PROMPT_MORE;
        return reading.menu->how == PICK_ANY   ? NLECTL_PROMPT_PICK_ANY
               : reading.menu->how == PICK_ONE ? NLECTL_PROMPT_PICK_ONE
                                               : NLECTL_PROMPT_TEXT;
    }
    if (iflags.in_parse) {
        if (!reading.command_keys && (reading.in_count || !in_doagain))
            return NLECTL_PROMPT_NONE;
        if (reading.last_key == '\033') /* with the option altmeta, the first half of a meta key */
            return NLECTL_PROMPT_KEY;
        return reading.in_count ? NLECTL_PROMPT_COUNT : NLECTL_PROMPT_DIRECTION;
    }
    if (reading.in_direction)
        return NLECTL_PROMPT_DIRECTION;
    if (reading.in_count || (question.wants_key && reading.digits && takes_count()))
        return NLECTL_PROMPT_COUNT;
    if (!question.wants_key && (question.wants_line || ttyDisplay->inread))
        return NLECTL_PROMPT_LINE;
    return reading.goal && !question.wants_key ? NLECTL_PROMPT_POSITION : NLECTL_PROMPT_KEY;
}

/* A question about items lists them only in its text, as in "[$a-dq or ?*]". */
int list_choices(uint8_t letters[NLECTL_PROMPT_ROWS])
{
    if (!question.wants_key)
        return 0;
    const char *choices = question.choices, *ends = "\033"; /* answers after ESC are hidden */
    if (!choices) {
        choices = strrchr(question.text, '[');
        if (!choices++)
            return 0;
        ends = "]";
    }
    int count = 0;
    for (const char *c = choices; !strchr(ends, *c); c++) {
        if (!strncmp(c, " or ", 4))
            c += 4;
        bool is_range = *c == '-' && isalpha(c[-1]) && isalpha(c[1]);
        int first = is_range ? c[-1] + 1 : *c, last = is_range ? c[1] - 1 : *c;
        for (int key = first; key <= last && key != ' ' && count < NLECTL_PROMPT_ROWS; key++)
            letters[count++] = key;
    }
    return count;
}

static void offer(uint8_t key) { game_frame()->offered[key / 8] |= 1 << key % 8; }

static void offer_each(const char *keys)
{
    for (; *keys; keys++)
        offer(*keys);
}

static void offer_everything(void) { memset(game_frame()->offered, 0xff, OFFERED_SIZE); }

static void offer_answers(void)
{
    uint8_t letters[NLECTL_PROMPT_ROWS + 1] = "";
    if (question.wants_key && question.choices) {
        offer_each(question.choices);
        offer_each(takes_count() ? "0123456789 \r\n" : " \r\n");
    } else if (!list_choices(letters)) {
        offer_everything();
    } else {
        offer_each((char *) letters);
        if (!strchr((char *) letters, '*'))
            return;
        offer_each("0123456789");
        for (const struct obj *item = invent; item; item = item->nobj)
            offer(item->invlet);
    }
}

static void offer_directions(void)
{
    offer_each(Cmd.dirchars);
    if (!iflags.in_parse) {
        for (int key = NHKF_GETDIR_SELF; key <= NHKF_GETDIR_HELP; key++)
            offer(Cmd.spkeys[key]);
    } else if (reading.last_key == (uint8_t) Cmd.spkeys[NHKF_REQMENU]) {
        for (int key = 0; key < SIZE(Cmd.commands); key++)
            if (Cmd.commands[key] && accept_menu_prefix(Cmd.commands[key]->ef_funct))
                offer(key);
    }
}

static void offer_cursor_keys(void)
{
    for (int i = 0; i < 8; i++) {
        offer(Cmd.dirchars[i]);
        offer(highc(Cmd.alphadirchars[i]));
    }
    for (int key = NHKF_GETPOS_SELF; key < NUM_NHKF; key++)
        offer(Cmd.spkeys[key]);
    offer_each("<>_{^\\"); /* each goes to the next feature with that symbol */
}

static void offer_keys(nlectl_prompt_kind kind)
{
    memset(game_frame()->offered, 0, OFFERED_SIZE);
    offer('\033');
    if (kind == NLECTL_PROMPT_KEY) {
        offer_answers();
    } else if (kind == NLECTL_PROMPT_DIRECTION) {
        offer_directions();
    } else if (kind == NLECTL_PROMPT_POSITION) {
        offer_cursor_keys();
    } else if (kind == NLECTL_PROMPT_COUNT) {
        offer_everything();
    } else if (kind == NLECTL_PROMPT_LINE) {
        memset(game_frame()->offered + ' ' / 8, 0xff, (0x80 - ' ') / 8);
        offer_each("\b\r\n");
    } else if (kind == NLECTL_PROMPT_MORE || reading.text) {
        offer_each(" \r\n");
    } else {
        offer_each(kind == NLECTL_PROMPT_TEXT ? " \r\n<>^|" : reading.menu_keys);
    }
}

/* The tty port exposes the page's number only in its "(2 of 3)" text. */
int menu_page(void) { return reading.menu->npages > 1 ? atoi(reading.menu->morestr + 1) : 1; }

void summarise_menu(char *summary, size_t size)
{
    const struct WinDesc *menu = reading.menu;
    size_t used = snprintf(summary, size, CLOSED_MENU), start = used;
    if (!menu->npages) /* a menu with no entries is shown, but has no page */
        return;
    tty_menu_item **page = &menu->plist[menu_page() - 1];
    for (const tty_menu_item *item = page[0]; item != page[1] && used < size; item = item->next)
        if (*item->str)
            used += snprintf(summary + used, size - used, used > start ? " | %s" : "%s", item->str);
}

void note_awaited(void)
{
    struct frame *frame = game_frame();
    nlectl_prompt_kind kind = frame->awaited = awaited();
    if (!kind)
        return;
    game_state()->budget = INT64_MAX; /* these loops must not count towards a hang */
    offer_keys(kind);
    if (kind == NLECTL_PROMPT_PICK_ONE || kind == NLECTL_PROMPT_PICK_ANY)
        summarise_menu(frame->menu_summary, sizeof frame->menu_summary);
}

/* NetHack keeps a count that is being typed in local variables, so this follows its keys. */
void note_key(int key)
{
    nlectl_prompt_kind kind = game_frame()->awaited;
    reading.last_key = key;
    reading.command_keys += iflags.in_parse && !xwaitingforspace;
    bool may_count = reading.in_count || kind == NLECTL_PROMPT_KEY || kind == NLECTL_PROMPT_COUNT
                     || kind == NLECTL_PROMPT_PICK_ONE || kind == NLECTL_PROMPT_PICK_ANY;
    bool was_asked_for = kind == NLECTL_PROMPT_KEY && key == '#';
    if (may_count && (isdigit(key) || was_asked_for)) {
        reading.digits++;
        if (!was_asked_for)
            reading.count = min(10 * reading.count + key - '0', LARGEST_INT);
    } else if (kind == NLECTL_PROMPT_COUNT && reading.count && (key == '\b' || key == '\177')) {
        reading.count /= 10;
    } else {
        reading.count = reading.digits = 0;
    }
}
