/* The part of nle's settings that its copy of NetHack reads. rng.c fills it in. */
#ifndef NLETYPES_H
#define NLETYPES_H

#include <stdbool.h>

typedef struct {
    bool fix_moon_phase, time_seed_is_set;
    unsigned long time_seed;
} nle_settings;

#endif
