/* NetHack's random number generators. Include this after hack.h. */
#ifndef GENERATORS_H
#define GENERATORS_H

#include "isaac64.h"

/* This matches the definition in rnd.c. The core generator comes first, and then the display's. */
extern struct {
    int (*function)(int);
    boolean initialised;
    isaac64_ctx generator;
} rnglist[];

#endif
