/* The pool of queues. Making a stream or pinning memory takes up to a millisecond, so they stay. */
#include <pthread.h>
#include <stdlib.h>

#include "mpid/buffer/gpu/gpu.h"

/* With one more for each thread that copies, this bounds pinned memory to 35 MiB for each GPU. */
enum { MOST_KEPT_QUEUES = 32 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static gpu_queue *idle_queues;
static _Atomic int taken; /* a count, which orders nothing */

static gpu_queue *take_idle(const gpu_context *context)
{
    pthread_mutex_lock(&mutex);
    gpu_queue **link = &idle_queues;
    while (*link && (*link)->context != context)
        link = &(*link)->next;
    gpu_queue *queue = *link;
    if (queue)
        *link = queue->next;
    pthread_mutex_unlock(&mutex);
    return queue;
}

/* NULL, with the error, if it cannot be made. */
static gpu_queue *make(gpu_context *context, int *error)
{
    gpu_queue *made = calloc(1, sizeof *made);
    *error = made ? gpu->new_stream(context, &made->stream)
                  : MPID_Error(MPID_ERR_NO_MEM, "out of memory for copying on a GPU");
    if (!made || *error) {
        free(made);
        return NULL;
    }
    made->context = context;
    return made;
}

int gpu_queue_take(const MPID_Data *data, gpu_queue **queue)
{
    gpu_allocation allocation;
    int error;
    TRY(gpu->find(gpu_first_byte(data), &allocation));
    if (!(*queue = take_idle(allocation.context)) && !(*queue = make(allocation.context, &error)))
        return error;
    (*queue)->allocation = allocation;
    (*queue)->begin = (*queue)->end = (*queue)->ahead = 0;
    atomic_fetch_add_explicit(&taken, 1, memory_order_relaxed);
    return MPID_SUCCESS;
}

bool gpu_queues_are_scarce(void)
{
    return atomic_load_explicit(&taken, memory_order_relaxed) >= MOST_KEPT_QUEUES;
}

int gpu_queue_give_back(gpu_queue *queue, int error)
{
    const int late_error = gpu_queue_wait(queue);
    atomic_fetch_sub_explicit(&taken, 1, memory_order_relaxed);
    pthread_mutex_lock(&mutex);
    queue->next = idle_queues;
    idle_queues = queue;
    pthread_mutex_unlock(&mutex);
    return error ? error : late_error;
}

static void note_idle(gpu_queue *queue)
{
    queue->is_busy = false;
    queue->strips_used = 0;
}

int gpu_queue_wait(gpu_queue *queue)
{
    const int error = queue->is_busy ? gpu->wait(queue->context, queue->stream) : MPID_SUCCESS;
    note_idle(queue);
    return error;
}

int gpu_queue_test(gpu_queue *queue, bool *is_idle)
{
    *is_idle = true;
    TRY(gpu->test(queue->context, queue->stream, is_idle));
    if (*is_idle)
        note_idle(queue);
    return MPID_SUCCESS;
}

int gpu_queue_pin(gpu_queue *queue)
{
    void *memory = queue->pinned;
    if (!memory)
        TRY(gpu->alloc(queue->context, GPU_PINNED, sizeof(gpu_pinned), &memory));
    queue->pinned = memory;
    return MPID_SUCCESS;
}
