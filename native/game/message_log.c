/* For the scene: the messages of a step, and a line for each prompt that was dismissed in it. */
#include "scene.h"
#include "hack.h"
#include "wintty.h"

enum { LOG_SIZE = 8192, MOST_MESSAGES = 200, LONGEST = 2048 };

static struct log {
    int count, left_out;
    size_t size;
    char pending[BUFSZ];    /* a message that waits behind a --More-- */
    char entries[LOG_SIZE]; /* each is its nlectl_fact_kind, its text and a NUL */
    char line[LONGEST];
} *log;

void start_message_log(void) { log = reserve(sizeof *log); }

static void leave_out_older_half(void)
{
    size_t cut = 0;
    for (int kept = log->count / 2; log->count > kept; log->count--, log->left_out++)
        cut += strlen(log->entries + cut) + 1;
    memmove(log->entries, log->entries + cut, log->size -= cut);
}

static void append(nlectl_fact_kind kind, const char *text)
{
    size_t size = strlen(text) + 1;
    while (log->count == MOST_MESSAGES || log->size + 1 + size > LOG_SIZE)
        leave_out_older_half();
    log->entries[log->size++] = kind;
    memcpy(log->entries + log->size, text, size);
    log->size += size;
    log->count++;
}

/* Called with a message before the tty port takes it, and with NULL once it has. */
void log_message(const char *text)
{
    int64_t budget = game_state()->budget; /* this must not count towards a hang */
    game_state()->budget = INT64_MAX;
    if (*log->pending)
        append(NLECTL_FACT_MESSAGE, log->pending);
    *log->pending = '\0';
    if (text) {
        strncpy(log->pending, text, sizeof log->pending - 1);
        /* Far-look begins with the square's symbol, which is the symbol set's. */
        for (int i = 0; (*text & 0x80) && text[1] == ' ' && i < MAXPCHARS; i++)
            if (showsyms[i] == (uint8_t) *text)
                *log->pending = defsyms[i].sym;
    }
    game_state()->budget = budget;
}

static void log_window(const nlectl_prompt *prompt)
{
    size_t used = snprintf(log->line, LONGEST, "A window was closed: "), start = used;
    for (int row = 0; row < NLECTL_PROMPT_ROWS && used < LONGEST; row++) {
        const char *text = (const char *) prompt->prompt_strs[row];
        char letter[] = {prompt->prompt_letters[row], ' ', '-', ' ', '\0'};
        while (*text == ' ')
            text++;
        if (*text)
            used += snprintf(log->line + used, LONGEST - used, "%s%s%.79s",
                             used > start ? " | " : "", letter, text);
    }
}

/* NetHack asks for a square in ordinary messages, which would still read as an open question. */
static void drop_request_for_square(void)
{
    while (log->count) {
        char *end = log->entries + log->size - 1, *start = end;
        while (start > log->entries && start[-1])
            start--;
        if (end[-1] != '?' && !strstr(start, "(For instructions type"))
            return;
        log->size = start - log->entries;
        log->count--;
    }
}

/* The key has just been read, and `prompt` is what it answers. */
void log_key_press(int key, const nlectl_prompt *prompt)
{
    nlectl_prompt_kind kind = prompt->prompt[NLECTL_KIND];
    const char *asked = (const char *) prompt->prompt_text, *detail = asked + strlen(asked) + 1;
    if (control()->begins_step) {
        log->count = log->left_out = log->size = 0;
        return;
    }
    int64_t budget = game_state()->budget;
    game_state()->budget = INT64_MAX;
    *log->line = '\0';
    if (kind == NLECTL_PROMPT_POSITION)
        drop_request_for_square();
    else if (key == ' ' && (kind == NLECTL_PROMPT_PICK_ONE || kind == NLECTL_PROMPT_PICK_ANY))
        summarise_menu(log->line, LONGEST);
    else if (key == ' ' && kind == NLECTL_PROMPT_TEXT)
        log_window(prompt);
    else if (key == '\033' && (question.wants_key || kind == NLECTL_PROMPT_LINE) && *asked)
        snprintf(log->line, LONGEST, "A question was declined: %s%s%s", asked, *detail ? " " : "",
                 detail);
    if (*log->line)
        append(NLECTL_FACT_NOTICE, log->line);
    game_state()->budget = budget;
}

/* A message that takes two lines is on the screen during its own --More--. */
static bool is_pending_shown(void)
{
    size_t length = strlen(log->pending);
    return length >= COLNO - 1 && strlen(toplines) == length
           && !strncmp(toplines, log->pending, COLNO / 2);
}

void add_messages(void)
{
    if (is_pending_shown())
        log_message(NULL);
    if (log->left_out)
        add_fact(NLECTL_FACT_MESSAGES_LEFT_OUT, "")->number = min(log->left_out, LARGEST_INT);
    for (const char *at = log->entries; at < log->entries + log->size; at += strlen(at) + 1)
        add_fact(*at, at + 1);
    /* A key that does not answer a --More-- leaves its page on the screen. */
    if (!log->size && game_frame()->awaited == NLECTL_PROMPT_MORE && *toplines)
        add_fact(NLECTL_FACT_MESSAGE, toplines);
}
