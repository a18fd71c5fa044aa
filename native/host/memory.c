/* Blocks: where they are mapped, and how they give memory back. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host.h"

#define BLOCK_MASK (~(uintptr_t) (BLOCK_SIZE - 1))
#define SEARCH_SPAN ((uintptr_t) 19 << 40) /* holds 69,426 addresses that are unlike data */
#define LOWEST_BLOCK ((uintptr_t) 1 << 32)
#define KEPT_RESIDENT 0x200000 /* memory past this offset goes back to the system at a reset */

#if defined(__linux__) && !defined(MADV_GUARD_INSTALL)
#define MADV_GUARD_INSTALL 102 /* since Linux 6.13 */
#endif

static uintptr_t ceiling;
static atomic_uintptr_t search_offset;
static atomic_size_t block_count;
static pthread_once_t prepared = PTHREAD_ONCE_INIT;

static void *map_near(uintptr_t address)
{
    return mmap((void *) address, BLOCK_SIZE, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static void prepare(void)
{
    /* Some arm64 kernels have a small address space. Their own choice shows where it ends. */
    void *probe = map_near(0);
    ceiling = TEMPLATE_BASE;
#ifdef __SANITIZE_THREAD__
    ceiling = 127 * LOWEST_BLOCK; /* ThreadSanitizer keeps the addresses above for itself */
#endif
    if (probe != MAP_FAILED) {
        if ((uintptr_t) probe < ceiling && (uintptr_t) probe > 64 * LOWEST_BLOCK)
            ceiling = (uintptr_t) probe & BLOCK_MASK;
        munmap(probe, BLOCK_SIZE);
    }
}

/*
 * In the heap and on the stack, a restore takes a word whose top five bytes are the block's for a
 * pointer. So a block lies where neither text nor a small number, even written over the low half
 * of a stale pointer, can look like one. Within SEARCH_SPAN, the sixth byte is a control character,
 * and so is the fifth byte's complement, which a negated pointer has. An address space that has no
 * sixth byte is too small to be so choosy.
 */
static bool unlike_data(uintptr_t address)
{
    uint8_t fourth = address >> 24, fifth = address >> 32, sixth = address >> 40;
    return fourth >= 0x80 && fourth < 0xfe && fifth > (sixth ? 0xe0 : 0) && fifth < 0xfe;
}

/*
 * mprotect splits a mapping, and Linux allows a process only vm.max_map_count of them. Guard
 * markers split none, and let neighbouring blocks merge into one.
 */
static bool install_guard(char *guard, size_t size)
{
#ifdef MADV_GUARD_INSTALL
    /* qemu accepts any advice and ignores it. So see whether the kernel can still read there. */
    if (madvise(guard, size, MADV_GUARD_INSTALL) == 0 && access(guard, F_OK) != 0
        && errno == EFAULT)
        return true;
#endif
    return mprotect(guard, size, PROT_NONE) == 0;
}

static void *map_guarded_block(void)
{
    uintptr_t span = ceiling - LOWEST_BLOCK < SEARCH_SPAN ? ceiling - LOWEST_BLOCK : SEARCH_SPAN;
    for (size_t tries = span / BLOCK_SIZE; tries > 0; tries--) {
        uintptr_t address =
            ceiling - BLOCK_SIZE - atomic_fetch_add(&search_offset, BLOCK_SIZE) % span;
        if (!unlike_data(address))
            continue;
        char *block = map_near(address);
        if (block == MAP_FAILED)
            return NULL;
        if ((uintptr_t) block != address) {
            munmap(block, BLOCK_SIZE);
            continue;
        }
#ifdef MADV_NOHUGEPAGE
        madvise(block, BLOCK_SIZE, MADV_NOHUGEPAGE); /* or 300 KB in use would cost 2 MiB */
#endif
        if (install_guard(block + GUARD_START, STACK_START - GUARD_START))
            return block;
        munmap(block, BLOCK_SIZE);
        errno = ENOMEM;
        return NULL;
    }
    errno = EADDRNOTAVAIL;
    return NULL;
}

void *map_block(void)
{
    pthread_once(&prepared, prepare);
    void *block = NULL;
    if (atomic_fetch_add(&block_count, 1) < NLECTL_MAX_GAMES)
        block = map_guarded_block();
    else
        errno = EMFILE;
    if (!block)
        atomic_fetch_sub(&block_count, 1);
    return block;
}

void unmap_block(void *block)
{
    munmap(block, BLOCK_SIZE);
    atomic_fetch_sub(&block_count, 1);
}

/* Zeroes what lies past `used`, so that no earlier game's bytes can decide a later one. */
void shrink_heap(nlectl_game *game, size_t used)
{
    size_t old = state_of(game)->used;
    if (old > BLOCK_SIZE) /* a crashed game may have written anything here */
        old = BLOCK_SIZE;
#ifdef MADV_NOHUGEPAGE /* Linux, where MADV_DONTNEED leaves zeros */
    if (used <= KEPT_RESIDENT && old > KEPT_RESIDENT
        && madvise(block_at(game, KEPT_RESIDENT), BLOCK_SIZE - KEPT_RESIDENT, MADV_DONTNEED) == 0)
        old = KEPT_RESIDENT;
#endif
    if (old > used)
        memset(block_at(game, used), 0, old - used);
}
