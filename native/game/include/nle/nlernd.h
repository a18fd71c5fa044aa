/* What nle's copy of NetHack expects of its random-number module, which is rng.c here. */
#ifndef NLERND_H
#define NLERND_H

#include "libc.h"
#include "nletypes.h"

void nle_swap_to_lgen(int dungeon);
void nle_swap_to_core(int dungeon);
void nle_fill_fixed_tm(struct tm *date, unsigned long seed);

#endif
