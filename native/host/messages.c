/* The pages of messages that a slot keeps for a step. */
#include <string.h>

#include "host.h"

static void keep(nlectl_slot *slot, const void *page)
{
    size_t length = strnlen(page, MESSAGE_SIZE), used = slot->outcome->messages_size;
    if (length && used + length < NLECTL_MESSAGES_SIZE) {
        memcpy(slot->messages + used, page, length);
        slot->messages[used + length] = '\0';
        slot->outcome->messages_size = used + length + 1;
    }
}

void keep_page(nlectl_slot *slot)
{
    const struct frame *frame = frame_of(slot);
    bool question_waits = frame->misc[WAITS_FOR_KEY] && frame->misc[WAITS_FOR_SPACE];
    if (slot->messages)
        keep(slot, question_waits ? frame->page_before_question : frame->message);
}

void keep_closed_menu(nlectl_slot *slot)
{
    const struct frame *frame = frame_of(slot);
    if (slot->messages
        && (frame->awaited == NLECTL_PROMPT_PICK_ONE || frame->awaited == NLECTL_PROMPT_PICK_ANY))
        keep(slot, frame->menu_summary);
}
