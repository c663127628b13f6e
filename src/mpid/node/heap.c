/* Shared memory on demand.
 *
 * A rank takes new space by moving the end, and keeps what it frees for its own later use: the
 * pages go back to the system, and only the offsets are remembered. Space that is never touched
 * costs nothing, so it comes in powers of two, and finding a free extent takes no search. */
#include "mpid/node/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/cgroup.h"

typedef struct extent {
    uint64_t start;
    struct extent *next;
} extent;

static extent *free_extents[64]; /* by the logarithm of their size */

static size_t whole_pages(size_t bytes)
{
    return size_round_up(size_max(bytes, 1), (size_t)sysconf(_SC_PAGESIZE));
}

/* The kernel lets the file be any size, and would kill a rank when the pages run out. */
static int reserve_memory(size_t bytes, size_t size)
{
    static size_t limit;
    if (limit == 0)
        limit = size_min((size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE),
                         cgroup_memory_limit());
    /* Counts, and orders nothing. */
    uint64_t in_use = atomic_load_explicit(&node.header->heap_in_use, memory_order_relaxed);
    do {
        if (bytes > limit || in_use + size > limit)
            return MPID_Error(MPID_ERR_NO_MEM,
                              "%zu more bytes of shared memory, with %llu in use, "
                              "are over the limit of %zu that this machine or its cgroup sets",
                              bytes, (unsigned long long)in_use, limit);
    } while (!atomic_compare_exchange_weak(&node.header->heap_in_use, &in_use, in_use + size));
    return MPID_SUCCESS;
}

static void unreserve_memory(size_t size)
{
    atomic_fetch_sub_explicit(&node.header->heap_in_use, size, memory_order_relaxed); /* a count */
}

static int order_of(size_t size)
{
    return 64 - __builtin_clzll(size - 1);
}

int heap_extend(size_t size, uint64_t *key)
{
    /* Divides up the file, and orders nothing. */
    uint64_t length = atomic_load_explicit(&node.header->heap_length, memory_order_relaxed);
    do
        TRY(node_grow(node.heap_start + length + size));
    while (!atomic_compare_exchange_strong(&node.header->heap_length, &length, length + size));
    *key = node.heap_start + length;
    return MPID_SUCCESS;
}

static int take_space(size_t size, uint64_t *start)
{
    const int order = order_of(size);
    extent *found = free_extents[order];
    if (!found)
        return heap_extend((size_t)1 << order, start);
    *start = found->start;
    free_extents[order] = found->next;
    free(found);
    return MPID_SUCCESS;
}

/* Without memory for the record, the offsets are never used again. */
static void return_space(uint64_t start, size_t size)
{
    extent *added = malloc(sizeof *added);
    if (!added)
        return;
    *added = (extent){start, free_extents[order_of(size)]};
    free_extents[order_of(size)] = added;
}

int MPID_Shared_alloc(size_t bytes, void **memory, uint64_t *key)
{
    const size_t size = whole_pages(bytes);
    uint64_t start = 0;
    TRY(reserve_memory(bytes, size));
    int error = take_space(size, &start);
    if (error == MPID_SUCCESS && (error = node_map(start, size, memory)) != MPID_SUCCESS)
        return_space(start, size);
    if (error == MPID_SUCCESS)
        *key = start;
    else
        unreserve_memory(size);
    return error;
}

void MPID_Shared_free(void *memory, size_t bytes, uint64_t key)
{
    const size_t size = whole_pages(bytes);
    munmap(memory, size);
    /* Space that still has its old bytes must not be given out as zeroed. */
    if (fallocate(node.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)key,
                  (off_t)1 << order_of(size)) == 0)
        return_space(key, size);
    unreserve_memory(size);
}

int MPID_Shared_map(uint64_t key, size_t bytes, void **memory)
{
    return node_map(key, whole_pages(bytes), memory);
}

void MPID_Shared_unmap(void *memory, size_t bytes)
{
    munmap(memory, whole_pages(bytes));
}

bool heap_has(uint64_t key, size_t length)
{
    /* The packet that brought the key has ordered this. */
    const uint64_t heap = atomic_load_explicit(&node.header->heap_length, memory_order_relaxed);
    return key >= node.heap_start && length <= heap && key - node.heap_start <= heap - length;
}

/* One mapping of the whole heap serves for all neighbours' blocks, and never goes stale. */
void *heap_reach(heap_view *view, uint64_t key, size_t length)
{
    const size_t offset = key - node.heap_start;
    if (!heap_has(key, length))
        return NULL;
    if (offset + length > view->size) {
        const size_t size = size_round_up(offset + length, (size_t)16 * MIB);
        void *larger = view->start ? mremap(view->start, view->size, size, MREMAP_MAYMOVE)
                                   : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, node.fd,
                                          (off_t)node.heap_start);
        if (larger == MAP_FAILED)
            return NULL;
        madvise(larger, size, MADV_DONTFORK);
        madvise(larger, size, MADV_DONTDUMP);
        *view = (heap_view){larger, size};
    }
    return view->start + offset;
}

/* Reading a page through the mapping would allocate it, and the file knows which exist. */
void heap_copy_touched(void *to, const void *memory, size_t bytes, uint64_t key)
{
    enum { STRIDE = 256 * KIB };
    for (size_t done = 0, length; done < bytes; done += length) {
        const off_t data = lseek(node.fd, (off_t)(key + done), SEEK_DATA);
        if (data < 0 ? errno == ENXIO : (uint64_t)data >= key + bytes)
            return;
        done = data < 0 ? done : (uint64_t)data - key;
        length = size_min(bytes - done, STRIDE);
        if (pread(node.fd, (char *)to + done, length, (off_t)(key + done)) != (ssize_t)length)
            memcpy((char *)to + done, (const char *)memory + done, length);
    }
}
