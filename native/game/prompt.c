/* The prompt observations: the open question, menu or text window, as structured data. */
#include "game.h"
#include "hack.h"
#include "wintty.h"

enum { LINES_PER_PAGE = TERMINAL_ROWS - 1, LETTER_AND_DASH = 4, LONGEST_QUESTION = 160 };

static nlectl_prompt *prompt;
static struct look_memory *memory;

void start_prompt(void)
{
    if (!wanted(WANT_PROMPT))
        return;
    prompt = reserve(sizeof *prompt);
    memory = start_looking();
    game_frame()->prompt_start = (char *) prompt - block();
}

const nlectl_prompt *open_prompt(void) { return prompt; }

static void set_texts(const char *text, size_t length, const char *detail)
{
    char *to = (char *) prompt->prompt_text;
    length = strnlen(text, min(length, (size_t) LONGEST_QUESTION));
    memcpy(to, text, length);
    strncpy(to + length + 1, detail, sizeof prompt->prompt_text - length - 2);
}

static void set_question(const char *text) { set_texts(text, SIZE_MAX, ""); }

static void add_entry(int row, int letter, const char *text)
{
    prompt->prompt_letters[row] = letter;
    strncpy((char *) prompt->prompt_strs[row], text, TEXT_WIDTH);
}

static void read_menu(const struct WinDesc *menu)
{
    int page = prompt->prompt[NLECTL_PAGE] = menu_page(), row = 0;
    prompt->prompt[NLECTL_PAGES] = max(menu->npages, 1);
    prompt->prompt[NLECTL_COUNT] = menu->how == PICK_NONE ? 0 : reading.count;
    if (!menu->npages)
        return;
    for (tty_menu_item *item = menu->plist[page - 1]; item != menu->plist[page];
         item = item->next) {
        bool has_letter = item->identifier.a_void;
        prompt->prompt_selected[row] = has_letter && item->selected ? item->count : 0;
        add_entry(row++, has_letter ? item->selector : 0, item->str + has_letter * LETTER_AND_DASH);
    }
}

static void read_text(const struct WinDesc *text)
{
    int pages = text->offx ? 1 : (text->maxrow + LINES_PER_PAGE - 1) / LINES_PER_PAGE;
    if (text->type != NHW_TEXT) { /* that is displayed while it is written, so has no length yet */
        prompt->prompt[NLECTL_PAGE] = reading.text_page + 1;
        prompt->prompt[NLECTL_PAGES] = max(pages, 1);
    }
    for (int row = 0; row < LINES_PER_PAGE; row++) {
        int line = reading.text_page * LINES_PER_PAGE + row;
        if (line < text->maxrow && text->data[line]) /* a line's first byte is its style */
            add_entry(row, 0, text->data[line] + 1);
    }
}

static void read_question(void)
{
    if (!question.wants_key) {
        set_question(iflags.in_parse ? "Meta with which key?" : "");
        return;
    }
    char shown[NLECTL_PROMPT_ROWS + sizeof "[] (y)"] = "";
    list_choices(prompt->prompt_letters);
    if (question.choices)
        snprintf(shown, sizeof shown, question.preferred ? "[%.60s] (%c)" : "[%.60s]",
                 (char *) prompt->prompt_letters, question.preferred);
    set_texts(question.text, SIZE_MAX, shown);
}

/* The tty port keeps the question, a space and what has been typed in the top line. It asks two
 * questions by itself: "#" for an extended command, and "Search for:" in a menu. */
static void read_line(void)
{
    const char *asked = question.wants_line ? question.text : reading.menu ? "Search for:" : "#";
    size_t length = strlen(asked);
    set_texts(asked, length, strlen(toplines) > length ? toplines + length + 1 : "");
}

static void read_count(void)
{
    prompt->prompt[NLECTL_COUNT] = reading.count;
    set_question(iflags.in_parse      ? "Repeat which command?"
                 : question.wants_key ? question.text
                                      : "Of which item?");
}

static int list_directions(void)
{
    static const char *const names[] = {"west", "northwest", "north", "northeast",
                                        "east", "southeast", "south", "southwest"};
    for (int i = 0; i < SIZE(names); i++)
        add_entry(i, Cmd.dirchars[(i + 2) % SIZE(names)], names[(i + 2) % SIZE(names)]);
    return SIZE(names);
}

static const char *prefix_question(char key)
{
    const char *keys = Cmd.spkeys;
    if (key == keys[NHKF_FIGHT] || key == keys[NHKF_FIGHT2])
        return "Fight in what direction?";
    if (key == keys[NHKF_NOPICKUP])
        return "Move in what direction, without fighting or picking up?";
    if (key == keys[NHKF_RUN_NOPICKUP])
        return "Run in what direction, without picking up?";
    return "Run in what direction?";
}

static void read_direction(void)
{
    int row = list_directions();
    if (iflags.in_parse) {
        set_question(prefix_question(reading.last_key));
        return;
    }
    set_question(question.wants_key ? question.text : "In what direction?");
    add_entry(row++, '<', "up");
    add_entry(row++, '>', "down");
    add_entry(row, Cmd.spkeys[NHKF_GETDIR_SELF], "yourself");
}

static void read_position(void)
{
    static const struct {
        int key;
        const char *text;
    } commands[] = {
        {NHKF_GETPOS_PICK, "choose this square"}, {NHKF_GETPOS_SELF, "yourself"},
        {NHKF_GETPOS_MON_NEXT, "next monster"},   {NHKF_GETPOS_OBJ_NEXT, "next object"},
        {NHKF_GETPOS_DOOR_NEXT, "next door"},     {NHKF_GETPOS_UNEX_NEXT, "next unexplored"}};
    int row = list_directions(), x = reading.cursor_x, y = reading.cursor_y;
    add_entry(row++, '<', "next staircase up");
    add_entry(row++, '>', "next staircase down");
    for (int i = 0; i < SIZE(commands); i++)
        add_entry(row++, Cmd.spkeys[commands[i].key], commands[i].text);

    char name[TEXT_WIDTH + 1] = "";
    if (isok(x, y))
        look_at(x, y, shown_glyph(x, y), memory, name);
    prompt->prompt[NLECTL_CURSOR_X] = x - 1;
    prompt->prompt[NLECTL_CURSOR_Y] = y;
    set_texts(reading.goal, SIZE_MAX, name);
}

void note_prompt(void)
{
    note_awaited();
    if (!wanted(WANT_PROMPT) || !prompt)
        return;
    nlectl_prompt_kind kind = game_frame()->awaited;
    if (prompt->prompt[NLECTL_KIND])
        memset(prompt, 0, sizeof *prompt);
    prompt->prompt[NLECTL_KIND] = kind;
    if (kind == NLECTL_PROMPT_KEY)
        read_question();
    else if (kind == NLECTL_PROMPT_LINE)
        read_line();
    else if (kind == NLECTL_PROMPT_COUNT)
        read_count();
    else if (kind == NLECTL_PROMPT_DIRECTION)
        read_direction();
    else if (kind == NLECTL_PROMPT_POSITION)
        read_position();
    else if (kind == NLECTL_PROMPT_TEXT && reading.text)
        read_text(reading.text);
    else if (kind && kind != NLECTL_PROMPT_MORE)
        read_menu(reading.menu);
}
