/* Fast paths for string work that NetHack repeats: naming items, plurals and option names. */
#include "game.h"
#include "hack.h"

char *stock_nextobuf(void);
char *stock_makeplural(const char *word);
boolean stock_match_optname(const char *given, const char *name, int least_length, int has_value);

enum { CACHED_PLURALS = 16, WORD_SIZE = 32 };

char *nextobuf(void)
{
    names_are_held = true;
    return stock_nextobuf();
}

/*
 * Safe because naming such an item marks nothing new, draws no random number and cannot fail. It
 * does overwrite the oldest of NetHack's few buffers for names, so no caller may be holding one.
 */
bool is_named_in_vain(const struct obj *item)
{
    int kind = item->otyp;
    return item->dknown && (item->bknown || !Role_if(PM_PRIEST)) && !item->unpaid && !item->cobj
           && !item->oextra && !item->oartifact && !(item->oeroded && item->oeroded2) && kind != TIN
           && kind != LEASH && kind != SLIME_MOLD && kind != CORPSE && !objects[kind].oc_unique
           && !objects[kind].oc_uname && !(item == uwep && warn_obj_cnt);
}

/* Safe to cache because a plural depends only on its word, and a hit also uses up a buffer. */
char *makeplural(const char *word)
{
    static struct {
        char one[WORD_SIZE], many[WORD_SIZE];
    } kept[CACHED_PLURALS];
    size_t length = word ? strlen(word) : 0;
    if (length < 2 || length >= WORD_SIZE || *word == ' ')
        return stock_makeplural(word);
    size_t slot = (length + 3 * (uint8_t) word[0] + (uint8_t) word[length - 2]) % CACHED_PLURALS;
    if (!strcmp(kept[slot].one, word))
        return strcpy(nextobuf(), kept[slot].many);

    strcpy(kept[slot].one, word);
    char *plural = stock_makeplural(word);
    if (strlen(plural) < WORD_SIZE)
        strcpy(kept[slot].many, plural);
    else
        *kept[slot].one = '\0';
    return plural;
}

/* Safe because a match of at least one letter needs equal first letters, ignoring case. */
boolean match_optname(const char *given, const char *name, int least_length, int has_value)
{
    bool may_match = least_length < 1 || (*given | 0x20) == (*name | 0x20);
    return may_match && stock_match_optname(given, name, least_length, has_value);
}
