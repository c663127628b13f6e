/* MPID_Alloc_mem: large blocks come from shared memory, and the others from malloc.
 *
 * A new shared block costs a mapping and a fault for each page, many times what filling it costs.
 * So freed blocks are kept for reuse, within the same bounds as glibc's malloc has. */
#include "mpid/node/alloc_mem.h"

#include <stdlib.h>
#include <string.h>

#include "mpid/node/snapshot.h"
#include "util/basics.h"

/* Smaller blocks are not worth a mapping. And Linux allows only so many of those. */
enum { LEAST_SHARED = 64 * KIB, MOST_BLOCKS = 8192, PAGE_ALIGNMENT = 4 * KIB };
enum { LARGEST_KEPT = 32 * MIB, MOST_KEPT_BYTES = 64 * MIB };

typedef struct block {
    char *memory;
    size_t size;
    uint64_t key;
    MPID_Snapshot *snapshot;
} block;

static block blocks[MOST_BLOCKS]; /* by address */
static size_t block_count;

static block kept[MOST_KEPT_BYTES / LEAST_SHARED]; /* in the order in which they were freed */
static size_t kept_count, kept_bytes;

/* How many blocks start at or below the address. */
static size_t count_up_to(const void *address)
{
    size_t low = 0;
    for (size_t high = block_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if ((uintptr_t)blocks[middle].memory <= (uintptr_t)address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t alloc_mem_key(const MPID_Data *data)
{
    const void *address = MPID_Data_address(data);
    const size_t count = count_up_to(address);
    if (count == 0)
        return 0;
    const block *around = &blocks[count - 1];
    const size_t offset = (uintptr_t)address - (uintptr_t)around->memory;
    return offset + data->bytes <= around->size ? around->key + offset : 0;
}

/* ---- Blocks that are kept for reuse ---- */

/* Rounds up to a quarter of the highest power of two in `bytes`. That leaves four sizes to each
 * doubling, so that requests which differ a little can reuse each other's blocks. */
static size_t size_for(size_t bytes)
{
    if (bytes > LARGEST_KEPT)
        return bytes;
    return size_round_up(bytes, (size_t)1 << (61 - __builtin_clzll(bytes)));
}

static block take_kept(size_t place)
{
    const block taken = kept[place];
    memmove(&kept[place], &kept[place + 1], (--kept_count - place) * sizeof *kept);
    kept_bytes -= taken.size;
    return taken;
}

static void release(block unused)
{
    if (snapshot_is_child)
        MPID_Shared_unmap(unused.memory, unused.size);
    else
        MPID_Shared_free(unused.memory, unused.size, unused.key);
}

static void keep_or_release(block freed)
{
    if (freed.size > LARGEST_KEPT || snapshot_is_child) {
        release(freed);
        return;
    }
    while (kept_bytes + freed.size > MOST_KEPT_BYTES)
        release(take_kept(0));
    kept[kept_count++] = freed;
    kept_bytes += freed.size;
}

void alloc_mem_trim(void)
{
    while (kept_count > 0)
        release(take_kept(kept_count - 1));
}

/* ---- Allocating and freeing ---- */

static bool obtain(size_t size, block *obtained)
{
    for (size_t place = kept_count; place-- > 0;) {
        if (kept[place].size == size) {
            *obtained = take_kept(place);
            return true;
        }
    }
    void *memory;
    uint64_t key;
    if (MPID_Shared_alloc(size, &memory, &key) != MPID_SUCCESS)
        return false;
    *obtained = (block){.memory = memory, .size = size, .key = key};
    return true;
}

static bool add_shared_block(size_t bytes, void **memory)
{
    block added;
    if (!obtain(size_for(bytes), &added))
        return false;
    if (MPID_Snapshot_add(added.memory, bytes, added.key, &added.snapshot) != MPID_SUCCESS) {
        release(added);
        return false;
    }
    const size_t place = count_up_to(added.memory);
    memmove(&blocks[place + 1], &blocks[place], (block_count++ - place) * sizeof *blocks);
    blocks[place] = added;
    *memory = added.memory;
    return true;
}

int MPID_Alloc_mem(size_t bytes, size_t alignment, void **memory)
{
    const bool is_worth_sharing =
        bytes >= LEAST_SHARED && MPIR_Process.size > 1 && !snapshot_is_child;
    if (is_worth_sharing && alignment <= PAGE_ALIGNMENT && block_count < MOST_BLOCKS &&
        add_shared_block(bytes, memory))
        return MPID_SUCCESS;
    if (posix_memalign(memory, size_max(alignment, _Alignof(max_align_t)), size_max(bytes, 1)) != 0)
        return MPID_Error(MPID_ERR_NO_MEM, "cannot allocate %zu bytes", bytes);
    return MPID_SUCCESS;
}

void MPID_Free_mem(void *memory)
{
    const size_t count = count_up_to(memory);
    if (count == 0 || blocks[count - 1].memory != memory) {
        free(memory);
        return;
    }
    MPID_Snapshot_remove(blocks[count - 1].snapshot);
    keep_or_release(blocks[count - 1]);
    memmove(&blocks[count - 1], &blocks[count], (block_count-- - count) * sizeof *blocks);
}
