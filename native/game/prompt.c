/* The prompt observations: the open question, menu or text window, as structured data. */
#include "game.h"
#include "hack.h"
#include "wintty.h"

enum { LINES_PER_PAGE = TERMINAL_ROWS - 1, LETTER_AND_DASH = 4 };

extern boolean xwaitingforspace;
void stock_process_menu_window(winid window, struct WinDesc *contents);
void stock_process_text_window(winid window, struct WinDesc *contents);
void stock_dmore(struct WinDesc *contents, const char *keys);

struct question question;
static struct prompt *prompt;
static struct WinDesc *open_menu, *open_text;
static int text_page;

void process_menu_window(winid window, struct WinDesc *contents)
{
    struct WinDesc *outer_menu = open_menu;
    open_menu = contents;
    stock_process_menu_window(window, contents);
    open_menu = outer_menu;
}

void process_text_window(winid window, struct WinDesc *contents)
{
    open_text = contents;
    text_page = 0;
    stock_process_text_window(window, contents);
    open_text = NULL;
}

/* The tty port waits here at the end of each page. */
void dmore(struct WinDesc *contents, const char *keys)
{
    stock_dmore(contents, keys);
    text_page++;
}

void start_prompt(void)
{
    if (!wanted(WANT_PROMPT))
        return;
    prompt = reserve(sizeof *prompt);
    game_frame()->prompt_start = (char *) prompt - block();
}

static void set_kind(nlectl_prompt_kind kind, int page, int pages, const char *text)
{
    memcpy(prompt->prompt, (int32_t[]) {kind, page, pages}, sizeof prompt->prompt);
    strncpy((char *) prompt->prompt_text, text, sizeof prompt->prompt_text);
}

static void read_menu(const struct WinDesc *menu)
{
    int page = 1; /* the tty port exposes the page number only in its "(2 of 3)" text */
    if (menu->npages > 1)
        sscanf(menu->morestr, "(%d", &page);
    nlectl_prompt_kind kind = menu->how == PICK_ANY   ? NLECTL_PROMPT_PICK_ANY
                              : menu->how == PICK_ONE ? NLECTL_PROMPT_PICK_ONE
                                                      : NLECTL_PROMPT_TEXT;
    set_kind(kind, page, max(menu->npages, 1), "");
    if (!menu->npages) /* a menu with no entries is shown, but has no page */
        return;
    int row = 0;
    for (tty_menu_item *item = menu->plist[page - 1]; item != menu->plist[page];
         item = item->next) {
        bool has_letter = item->identifier.a_void;
        prompt->prompt_letters[row] = has_letter ? item->selector : 0;
        prompt->prompt_selected[row] = has_letter && item->selected ? item->count : 0;
        strncpy((char *) prompt->prompt_strs[row++], item->str + has_letter * LETTER_AND_DASH,
                TEXT_WIDTH);
    }
}

static void read_text(const struct WinDesc *text)
{
    int pages = text->offx ? 1 : (text->maxrow + LINES_PER_PAGE - 1) / LINES_PER_PAGE;
    if (text->type == NHW_TEXT) /* displayed while it is being written, so its length is unknown */
        set_kind(NLECTL_PROMPT_TEXT, 0, 0, "");
    else
        set_kind(NLECTL_PROMPT_TEXT, text_page + 1, max(pages, 1), "");
    for (int row = 0; row < LINES_PER_PAGE; row++) {
        int line = text_page * LINES_PER_PAGE + row;
        if (line < text->maxrow && text->data[line]) /* a line's first byte is its style */
            strncpy((char *) prompt->prompt_strs[row], text->data[line] + 1, TEXT_WIDTH);
    }
}

/* A question about items lists them only in its text, as in "[$a-dq or ?*]". */
static void read_choices(void)
{
    const char *choices = question.choices, *ends = "\033"; /* answers after ESC are hidden */
    if (!choices) {
        choices = strrchr(question.text, '[');
        if (!choices++)
            return;
        ends = "]";
    }
    int count = 0;
    for (const char *c = choices; !strchr(ends, *c); c++) {
        if (!strncmp(c, " or ", 4))
            c += 4;
        bool is_range = *c == '-' && isalpha(c[-1]) && isalpha(c[1]);
        int first = is_range ? c[-1] + 1 : *c, last = is_range ? c[1] - 1 : *c;
        for (int letter = first; letter <= last && letter != ' ' && count < PROMPT_ROWS; letter++)
            prompt->prompt_letters[count++] = letter;
    }
}

void note_prompt(void)
{
    if (!wanted(WANT_PROMPT) || !prompt)
        return;
    game_state()->budget = INT64_MAX; /* these loops must not count towards a hang */
    memset(prompt, 0, sizeof *prompt);
    if (xwaitingforspace && open_text) {
        read_text(open_text);
    } else if (xwaitingforspace && open_menu && !question.wants_line) {
        read_menu(open_menu);
    } else if (xwaitingforspace) {
        set_kind(NLECTL_PROMPT_MORE, 0, 0, "");
    } else if (question.wants_key) {
        set_kind(NLECTL_PROMPT_KEY, 0, 0, question.text);
        read_choices();
    } else if (question.wants_line || ttyDisplay->inread) { /* inread: an extended (#) command */
        set_kind(NLECTL_PROMPT_LINE, 0, 0, question.wants_line ? question.text : "#");
    }
}
