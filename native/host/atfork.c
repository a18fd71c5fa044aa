/*
 * glibc keeps pthread_atfork in a static archive, which zig compiles with the build machine's
 * paths in it. This one makes the same call, which the Linux Standard Base specifies.
 */
#include <pthread.h>

#ifdef __GLIBC__
typedef void handler(void);
int __register_atfork(handler *before, handler *in_parent, handler *in_child, void *library);

int pthread_atfork(handler *before, handler *in_parent, handler *in_child)
{
    return __register_atfork(before, in_parent, in_child, NULL); /* we are never unloaded */
}
#endif
