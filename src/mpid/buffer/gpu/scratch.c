/* The library's own memory on a GPU. Allocating is slow, freeing waits for all the GPU's work, and
 * a new block must be mapped anew by each neighbour, so freed blocks are kept. */
#include <pthread.h>
#include <stdlib.h>

#include "mpid/buffer/gpu/gpu.h"

/* The driver allocates in pages of this size. */
enum { LEAST_BLOCK = 2 * MIB, MOST_KEPT = 256 * MIB };

typedef struct block {
    gpu_context *context;
    void *memory;
    size_t size;
    struct block *next;
} block;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static block *in_use, *kept; /* the latest first */

size_t gpu_scratch_size(size_t bytes)
{
    size_t size = LEAST_BLOCK;
    while (size < bytes && size < MOST_KEPT)
        size *= 2;
    return size_max(size, bytes);
}

static void push(block **list, block *added)
{
    added->next = *list;
    *list = added;
}

static block *pop(block **link)
{
    block *first = *link;
    *link = first->next;
    return first;
}

static void keep_at_most(size_t bytes)
{
    for (block **link = &kept; *link;) {
        if ((*link)->size <= bytes) {
            bytes -= (*link)->size;
            link = &(*link)->next;
            continue;
        }
        block *dropped = pop(link);
        gpu->free_device(dropped->context, dropped->memory);
        free(dropped);
    }
}

static int take(gpu_context *context, size_t size, void **memory)
{
    for (block **link = &kept; *link; link = &(*link)->next) {
        if ((*link)->context == context && (*link)->size == size) {
            *memory = (*link)->memory;
            push(&in_use, pop(link));
            return MPID_SUCCESS;
        }
    }
    block *made = malloc(sizeof *made);
    if (!made)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a block of GPU memory");
    const int error = gpu->alloc(context, GPU_DEVICE, size, memory);
    if (error) {
        free(made);
        keep_at_most(0); /* the program needs it more */
        return error;
    }
    *made = (block){context, *memory, size, in_use};
    in_use = made;
    return MPID_SUCCESS;
}

int MPID_Gpu_alloc(size_t bytes, const MPID_Data *beside, void **memory)
{
    gpu_allocation allocation;
    TRY(gpu->find(gpu_first_byte(beside), &allocation));
    pthread_mutex_lock(&mutex);
    const int error = take(allocation.context, gpu_scratch_size(bytes), memory);
    pthread_mutex_unlock(&mutex);
    return error;
}

void MPID_Gpu_free(void *memory)
{
    pthread_mutex_lock(&mutex);
    block **link = &in_use;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    if (*link)
        push(&kept, pop(link));
    keep_at_most(MOST_KEPT);
    pthread_mutex_unlock(&mutex);
}

void gpu_scratch_trim(void)
{
    pthread_mutex_lock(&mutex);
    keep_at_most(0);
    pthread_mutex_unlock(&mutex);
}
