/* mlock does not nest, and the limit on registered memory must not count a page twice, so the users
 * of pages are counted, in a segment tree. Its root stands for all page numbers, and a node's two
 * children for the halves of its own. A registration is counted in the few nodes that its range
 * covers wholly, so its cost does not grow with its length. Nodes without users do not exist. */
#include "mpid/buffer/pages.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "include/mpid.h"
#include "mpid/core/endpoint.h"
#include "mpid/core/settings.h"
#include "util/basics.h"
#include "util/mapping.h"

/* A range has nodes along its two ends: at most four on a level. */
enum { LEVELS = 52, MOST_NODES_A_RANGE = 4 * LEVELS };

typedef struct node {
    struct node *halves[2];
    size_t users; /* of all its pages */
    uint64_t pages_in_use;
} node;

/* Page numbers, from `first` up to but not including `end`. */
typedef struct page_range {
    uint64_t first, end;
} page_range;

static const page_range all_pages = {0, UINT64_C(1) << LEVELS};

static node *root;
/* Set aside beforehand, so that counting cannot fail halfway. */
static node *spare_nodes[MOST_NODES_A_RANGE];
static size_t spare_count;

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
    return (void *)(uintptr_t)(range.first * page_size());
}

static size_t range_bytes(page_range range)
{
    return (range.end - range.first) * page_size();
}

static page_range half_of(page_range range, int half)
{
    const uint64_t middle = range.first + (range.end - range.first) / 2;
    return half == 0 ? (page_range){range.first, middle} : (page_range){middle, range.end};
}

static bool overlap(page_range a, page_range b)
{
    return a.first < b.end && b.first < a.end;
}

/* ---- Counting ---- */

static bool set_nodes_aside(void)
{
    for (; spare_count < MOST_NODES_A_RANGE; spare_count++)
        if (!(spare_nodes[spare_count] = calloc(1, sizeof(node))))
            return false;
    return true;
}

static uint64_t pages_in_use(const node *tree)
{
    return tree ? tree->pages_in_use : 0;
}

/* `*place` is the node for the pages of `span`. */
static void count_below(node **place, page_range span, page_range range, int change)
{
    if (!overlap(span, range))
        return;
    if (!*place)
        *place = spare_nodes[--spare_count];
    node *tree = *place;
    if (range.first <= span.first && span.end <= range.end)
        tree->users += (size_t)change;
    else
        for (int half = 0; half < 2; half++)
            count_below(&tree->halves[half], half_of(span, half), range, change);
    tree->pages_in_use = tree->users > 0
                             ? span.end - span.first
                             : pages_in_use(tree->halves[0]) + pages_in_use(tree->halves[1]);
    if (tree->pages_in_use > 0)
        return;
    if (spare_count < MOST_NODES_A_RANGE)
        spare_nodes[spare_count++] = tree;
    else
        free(tree);
    *place = NULL;
}

static void count_users(page_range range, int change)
{
    count_below(&root, all_pages, range, change);
    endpoints[0].stats.bytes_registered = pages_in_use(root) * page_size();
}

/* ---- Locking ---- */

static void unlock(page_range range)
{
    /* The program may have unmapped a part, and munlock stops at the first hole. */
    if (munlock(range_start(range), range_bytes(range)) != 0 && range.end - range.first > 1)
        for (int half = 0; half < 2; half++)
            unlock(half_of(range, half));
}

static void unlock_unused(const node *tree, page_range span, page_range range)
{
    if (!overlap(span, range))
        return;
    if (!tree)
        unlock((page_range){size_max(span.first, range.first), size_min(span.end, range.end)});
    else if (tree->users == 0)
        for (int half = 0; half < 2; half++)
            unlock_unused(tree->halves[half], half_of(span, half), range);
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

/* ---- What the registry calls ---- */

static const char *judge_rights(const mapping *found, void *must_be_writable)
{
    if (*(const bool *)must_be_writable && !found->is_writable)
        return "not writable";
    return found->is_readable ? NULL : "not readable";
}

int pages_hold(void *base, size_t length, bool is_checked, bool writable)
{
    const char *fault = length > UINTPTR_MAX - (uintptr_t)base ? "not mapped" : NULL;
    if (!fault && is_checked)
        fault = mapping_check(base, length, judge_rights, &writable);
    if (fault)
        return MPID_Error(MPID_ERR_BUFFER, "cannot register %zu bytes at %p: %s", length, base,
                          fault);
    if (!set_nodes_aside())
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for counting registered pages");
    const page_range range = range_of(base, length);
    count_users(range, 1);
    if (endpoints[0].stats.bytes_registered > settings.register_limit) {
        count_users(range, -1);
        return MPID_Error(MPID_ERR_NO_MEM,
                          "cannot register %zu bytes at %p: over the limit of %zu bytes "
                          "(SLUICE_REGISTER_LIMIT), of which %" PRIu64 " are in use",
                          length, base, settings.register_limit,
                          endpoints[0].stats.bytes_registered);
    }
    /* Pages that have a user are locked again: they may have been unmapped and come back. */
    if (settings.pin && mlock(range_start(range), range_bytes(range)) != 0) {
        const int error = lock_error(base, length, errno);
        pages_drop(base, length);
        return error;
    }
    return MPID_SUCCESS;
}

void pages_drop(void *base, size_t length)
{
    const page_range range = range_of(base, length);
    count_users(range, -1);
    if (settings.pin)
        unlock_unused(root, all_pages, range);
}
