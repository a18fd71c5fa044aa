/*
 * Comes before each source file of NetHack's data tools. It reads the system's headers and
 * then hides macOS, so that the tools write the same game data on every build machine.
 */
#ifdef __APPLE__
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#undef __APPLE__
#undef __MACH__
#define __linux__ 1
#endif
