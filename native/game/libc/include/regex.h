/*
 * POSIX patterns, for MSGTYPE, MENUCOLOR and autopickup exceptions. The matcher is musl's,
 * compiled from the toolchain's copy so that it allocates inside the block. These are the
 * declarations that it needs, with each byte as one character.
 */
#ifndef REGEX_H
#define REGEX_H

#include "libc.h"

typedef long regoff_t;
typedef struct {
    size_t re_nsub;
    void *__opaque;
} regex_t;
typedef struct {
    regoff_t rm_so, rm_eo;
} regmatch_t;

enum { REG_EXTENDED = 1, REG_ICASE = 2, REG_NEWLINE = 4, REG_NOSUB = 8 };
enum { REG_NOTBOL = 1, REG_NOTEOL = 2 };
enum {
    REG_OK,
    REG_NOMATCH,
    REG_BADPAT,
    REG_ECOLLATE,
    REG_ECTYPE,
    REG_EESCAPE,
    REG_ESUBREG,
    REG_EBRACK,
    REG_EPAREN,
    REG_EBRACE,
    REG_BADBR,
    REG_ERANGE,
    REG_ESPACE,
    REG_BADRPT
};

int regcomp(regex_t *restrict, const char *restrict, int) OURS(regcomp);
int regexec(const regex_t *restrict, const char *restrict, size_t, regmatch_t *restrict, int)
    OURS(regexec);
size_t regerror(int, const regex_t *restrict, char *restrict, size_t) OURS(regerror);
void regfree(regex_t *) OURS(regfree);

#ifdef BUILDING_MATCHER
#define hidden
#define LCTRANS_CUR(text) (text)
#define RE_DUP_MAX 255
#define CHARCLASS_NAME_MAX 14
#define iswalnum isalnum
#define iswlower islower
#define iswupper isupper
#define towlower tolower
#define towupper toupper
#define mbtowc byte_as_character

typedef unsigned wint_t;
typedef int (*wctype_t)(int);

static inline int iswctype(wint_t c, wctype_t is_member) { return is_member((int) c); }

static inline wctype_t wctype(const char *name)
{
    static const struct {
        const char *name;
        wctype_t test;
    } classes[] = {
        {"alnum", isalnum}, {"alpha", isalpha}, {"blank", isblank}, {"cntrl", iscntrl},
        {"digit", isdigit}, {"graph", isgraph}, {"lower", islower}, {"print", isprint},
        {"punct", ispunct}, {"space", isspace}, {"upper", isupper}, {"xdigit", isxdigit},
    };
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++)
        if (!strcmp(name, classes[i].name))
            return classes[i].test;
    return 0;
}

static inline int byte_as_character(wchar_t *character, const char *text, size_t size)
{
    (void) size;
    *character = (unsigned char) *text;
    return *text != 0;
}
#endif

#endif
