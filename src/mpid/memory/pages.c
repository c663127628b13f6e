/* mlock does not nest, and the limit on registered memory must not count a page twice, so each page
 * has a count of users. The counts are kept in blocks, in a search tree:
 *
 *     page number = | block number | place in the block: 9 bits | */
#include "mpid/memory/pages.h"

#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "include/mpid.h"
#include "mpid/settings.h"
#include "mpid/stats.h"
#include "util/basics.h"

#ifndef MADV_POPULATE_READ
enum { MADV_POPULATE_READ = 22, MADV_POPULATE_WRITE = 23 };
#endif

enum { BLOCK_PAGES = 512 };

typedef struct block {
    uintptr_t number; /* first, so that a number alone serves as a key */
    unsigned pages_in_use;
    uint32_t users[BLOCK_PAGES];
} block;

/* Page numbers, from `first` up to but not including `end`. */
typedef struct page_range {
    uintptr_t first, end;
} page_range;

static void *blocks;

static size_t page_size(void)
{
    return (size_t)getpagesize();
}

static page_range range_of(const void *base, size_t length)
{
    const uintptr_t address = (uintptr_t)base;
    return (page_range){address / page_size(), (address + length - 1) / page_size() + 1};
}

static void *range_start(page_range range)
{
    return (void *)(range.first * page_size());
}

static size_t range_bytes(page_range range)
{
    return (range.end - range.first) * page_size();
}

/* ---- Counting ---- */

static int compare_blocks(const void *left, const void *right)
{
    const uintptr_t a = *(const uintptr_t *)left, b = *(const uintptr_t *)right;
    return (a > b) - (a < b);
}

static block *find_block(uintptr_t page)
{
    const uintptr_t number = page / BLOCK_PAGES;
    block *const *node = tfind(&number, &blocks, compare_blocks);
    return node ? *node : NULL;
}

static block *add_block(uintptr_t page)
{
    block *added = calloc(1, sizeof *added);
    if (!added)
        return NULL;
    added->number = page / BLOCK_PAGES;
    if (tsearch(added, &blocks, compare_blocks))
        return added;
    free(added);
    return NULL;
}

/* Gives the page's block, which is `previous` if that holds it too. */
static block *block_of(uintptr_t page, block *previous)
{
    return previous && previous->number == page / BLOCK_PAGES ? previous : find_block(page);
}

static void unlock(page_range range)
{
    if (!settings.pin || munlock(range_start(range), range_bytes(range)) == 0)
        return;
    /* The program has unmapped a part, and munlock stops at the first hole. */
    for (uintptr_t page = range.first; page < range.end; page++)
        munlock((void *)(page * page_size()), page_size());
}

static void count_down(page_range range)
{
    block *counts = NULL;
    uintptr_t first_unused = range.first;
    for (uintptr_t page = range.first; page < range.end; page++) {
        counts = block_of(page, counts);
        if (--counts->users[page % BLOCK_PAGES] > 0) {
            if (first_unused < page)
                unlock((page_range){first_unused, page});
            first_unused = page + 1;
            continue;
        }
        stats.bytes_registered -= page_size();
        if (--counts->pages_in_use == 0) {
            tdelete(counts, &blocks, compare_blocks);
            free(counts);
            counts = NULL;
        }
    }
    if (first_unused < range.end)
        unlock((page_range){first_unused, range.end});
}

static int count_up(page_range range)
{
    block *counts = NULL;
    for (uintptr_t page = range.first; page < range.end; page++) {
        counts = block_of(page, counts);
        counts = counts ? counts : add_block(page);
        if (!counts) {
            count_down((page_range){range.first, page});
            return MPID_Error(MPID_ERR_NO_MEM, "out of memory for counting registered pages");
        }
        if (counts->users[page % BLOCK_PAGES]++ == 0) {
            counts->pages_in_use++;
            stats.bytes_registered += page_size();
        }
    }
    return MPID_SUCCESS;
}

static bool fits_limit(page_range range)
{
    if (range_bytes(range) > settings.register_limit)
        return false;
    uint64_t total = stats.bytes_registered;
    block *counts = NULL;
    for (uintptr_t page = range.first; page < range.end; page++) {
        counts = block_of(page, counts);
        if (!counts || counts->users[page % BLOCK_PAGES] == 0)
            total += page_size();
    }
    return total <= settings.register_limit;
}

/* ---- Asking the kernel ---- */

/* What /proc/self/maps has against using the pages so, or NULL. */
static const char *find_fault(page_range range, bool writable)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return NULL;
    uintptr_t next = (uintptr_t)range_start(range), low, high;
    const uintptr_t end = next + range_bytes(range);
    const char *fault = NULL;
    char rights[5];
    while (!fault && next < end &&
           fscanf(maps, "%" SCNxPTR "-%" SCNxPTR " %4s%*[^\n]", &low, &high, rights) == 3 &&
           low <= next) {
        if (high <= next)
            continue;
        if (writable && rights[1] != 'w')
            fault = "not writable";
        else if (rights[0] != 'r')
            fault = "not readable";
        next = high;
    }
    fclose(maps);
    return !fault && next < end ? "not mapped" : fault;
}

/* The kernel does it without touching a byte, so other threads may be using the memory. */
static const char *fault_in(page_range range, bool writable)
{
    const int advice = writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
    if (madvise(range_start(range), range_bytes(range), advice) == 0)
        return NULL;
    const int cause = errno;
    const char *fault = find_fault(range, writable);
    /* Without a fault, EINVAL comes from Linux before 5.14; the first transfer then pays. */
    return fault || cause == EINVAL ? fault : "not available";
}

static int lock_error(const void *base, size_t length, int cause)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
        (cause == ENOMEM || cause == EPERM))
        return MPID_Error(MPID_ERR_NO_MEM,
                          "cannot pin %zu bytes at %p: over the limit of %ju locked bytes "
                          "(RLIMIT_MEMLOCK, ulimit -l)",
                          length, base, (uintmax_t)limit.rlim_cur);
    return MPID_Error(MPID_ERR_NO_MEM, "cannot pin %zu bytes at %p: %s", length, base,
                      strerror(cause));
}

int pages_hold(void *base, size_t length, bool writable)
{
    if (length > UINTPTR_MAX - page_size() || (uintptr_t)base > UINTPTR_MAX - page_size() - length)
        return MPID_Error(MPID_ERR_BUFFER, "cannot register %zu bytes at %p: not mapped", length,
                          base);
    const page_range range = range_of(base, length);
    if (!fits_limit(range))
        return MPID_Error(MPID_ERR_NO_MEM,
                          "cannot register %zu bytes at %p: over the limit of %zu bytes "
                          "(SLUICE_REGISTER_LIMIT), of which %" PRIu64 " are in use",
                          length, base, settings.register_limit, stats.bytes_registered);
    const char *fault = fault_in(range, writable);
    if (fault)
        return MPID_Error(MPID_ERR_BUFFER, "cannot register %zu bytes at %p: %s", length, base,
                          fault);
    TRY(count_up(range));
    /* Pages that have a user are locked again: they may have been unmapped and come back. */
    if (settings.pin && mlock(range_start(range), range_bytes(range)) != 0) {
        const int error = lock_error(base, length, errno);
        count_down(range);
        return error;
    }
    return MPID_SUCCESS;
}

void pages_drop(void *base, size_t length)
{
    count_down(range_of(base, length));
}
