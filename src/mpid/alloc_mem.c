/* MPID_Alloc_mem: large blocks come from shared memory, and the others from malloc. */
#include "mpid/alloc_mem.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/shm/shm.h"
#include "util/basics.h"

/* Smaller blocks are not worth a mapping. And Linux allows only so many of those. */
enum { LEAST_SHARED = 64 * KIB, MOST_BLOCKS = 8192, PAGE_ALIGNMENT = 4 * KIB };

typedef struct block {
    char *memory;
    size_t bytes;
    uint64_t key;
} block;

static block blocks[MOST_BLOCKS]; /* by address */
static size_t block_count;
static uint64_t epoch = 1;
static bool is_forked_child; /* the node's memory is then the parent's to allocate and free */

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

static uint64_t key_of(const MPID_Data *data)
{
    const size_t count = data->layout ? 0 : count_up_to(data->base);
    if (count == 0)
        return 0;
    const block *home = &blocks[count - 1];
    const size_t offset = (uintptr_t)data->base - (uintptr_t)home->memory;
    return offset + data->bytes <= home->bytes ? home->key + offset : 0;
}

uint64_t alloc_mem_key(MPID_Request *request)
{
    if (!request->is_persistent || request->shared_epoch != epoch) {
        request->shared_key = key_of(&request->data);
        request->shared_epoch = epoch;
    }
    return request->shared_key;
}

static void make_all_private(void)
{
    is_forked_child = true;
    for (size_t i = 0; i < block_count; i++)
        shm_make_private(blocks[i].memory, blocks[i].bytes, blocks[i].key);
}

static bool add_shared_block(size_t bytes, void **memory)
{
    static bool watches_fork;
    uint64_t key;
    if (!watches_fork)
        watches_fork = pthread_atfork(NULL, NULL, make_all_private) == 0;
    if (!watches_fork || MPID_Shared_alloc(bytes, memory, &key) != MPID_SUCCESS)
        return false;
    const size_t place = count_up_to(*memory);
    memmove(&blocks[place + 1], &blocks[place], (block_count++ - place) * sizeof *blocks);
    blocks[place] = (block){*memory, bytes, key};
    epoch++;
    return true;
}

int MPID_Alloc_mem(size_t bytes, size_t alignment, void **memory)
{
    const bool is_worth_sharing =
        bytes >= LEAST_SHARED && MPIR_Process.size > 1 && !is_forked_child;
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
    if (is_forked_child)
        MPID_Shared_unmap(memory, blocks[count - 1].bytes);
    else
        MPID_Shared_free(memory, blocks[count - 1].bytes, blocks[count - 1].key);
    memmove(&blocks[count - 1], &blocks[count], (block_count-- - count) * sizeof *blocks);
    epoch++;
}
