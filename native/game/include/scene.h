/* What the files that gather the scene share. All but the start_ functions run in run_undone. */
#ifndef SCENE_H
#define SCENE_H

#include "game.h"

enum { LONGEST_NAME = 110 };

/* scene.c */
nlectl_fact *add_fact(nlectl_fact_kind kind, const char *text);
size_t facts_used(void);
size_t text_used(void);

/* surroundings.c */
void start_surroundings(void);
void add_surroundings(void);

/* glyph_names.c */
struct name {
    char text[LONGEST_NAME + 1];
    nlectl_fact_kind kind;
    int mark, number; /* as a fact of that kind has them */
};
void start_glyph_names(void);
void name_glyph(int glyph, int x, int y, struct name *name);

/* message_log.c */
void start_message_log(void);
void add_messages(void);

#endif
