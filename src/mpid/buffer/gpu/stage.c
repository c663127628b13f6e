/* Moves data between a GPU and the host, through the two halves of a queue's pinned memory. */
#include "mpid/buffer/gpu/gpu.h"

/* What a copy on one GPU packs at a time. */
enum { COPY_PIECE = 16 * MIB };

/* ---- From the GPU ---- */

static int fetch_ahead(gpu_queue *queue, const MPID_Data *from, size_t end)
{
    const size_t length = size_min(end - queue->end, GPU_HALF);
    queue->ahead = queue->end + length;
    stats_add(&gpu_stats.bytes_to_host, length);
    return gpu_gather(queue, from, queue->end, (uintptr_t)queue->pinned->halves[!queue->half],
                      length);
}

int gpu_fetch(gpu_queue *queue, const MPID_Data *from, size_t offset, size_t end,
              const void **bytes, size_t *length)
{
    if (offset < queue->begin || offset >= queue->end) {
        TRY(gpu_queue_pin(queue));
        if (offset != queue->end || queue->ahead == queue->end) {
            queue->end = offset;
            TRY(fetch_ahead(queue, from, end));
        }
        TRY(gpu_queue_wait(queue));
        queue->half = !queue->half;
        queue->begin = offset;
        queue->end = queue->ahead;
        if (queue->end < end)
            TRY(fetch_ahead(queue, from, end));
    }
    *bytes = queue->pinned->halves[queue->half] + (offset - queue->begin);
    *length = size_min(queue->end, end) - offset;
    return MPID_SUCCESS;
}

/* `to` may be any data. */
static int download(const MPID_Data *to, const MPID_Data *from, size_t offset, size_t length)
{
    gpu_queue *queue;
    TRY(gpu_queue_take(from, &queue));
    int error = MPID_SUCCESS;
    for (size_t done = 0, piece = 0; done < length && !error; done += piece) {
        const void *bytes = NULL;
        error = gpu_fetch(queue, from, offset + done, offset + length, &bytes, &piece);
        if (!error)
            error = MPID_Unpack(to, done, bytes, piece);
    }
    return gpu_queue_give_back(queue, error);
}

int gpu_pack(const MPID_Data *from, size_t offset, void *to, size_t length)
{
    const MPID_Data packed = MPID_Data_host(to, length);
    return length > 0 ? download(&packed, from, offset, length) : MPID_SUCCESS;
}

/* Waiting for that stream itself would also wait for the program's other streams. */
int gpu_await_default_stream(const MPID_Data *data, gpu_context *context)
{
    bool is_idle;
    char byte;
    TRY(gpu->test(context, NULL, &is_idle));
    return is_idle ? MPID_SUCCESS : gpu_pack(data, 0, &byte, 1);
}

/* ---- To the GPU ---- */

int gpu_flush(gpu_queue *queue, const MPID_Data *to)
{
    const size_t offset = queue->begin, length = queue->end - offset;
    if (length == 0)
        return MPID_SUCCESS;
    TRY(gpu_queue_wait(queue)); /* for the other half, which the host fills next */
    const uintptr_t full = (uintptr_t)queue->pinned->halves[queue->half];
    queue->half = !queue->half;
    queue->begin = queue->end;
    stats_add(&gpu_stats.bytes_from_host, length);
    return gpu_scatter(queue, to, offset, full, length);
}

/* `from` is on the host. */
static int store_data(gpu_queue *queue, const MPID_Data *to, size_t offset, const MPID_Data *from,
                      size_t length)
{
    TRY(gpu_queue_pin(queue));
    if (offset != queue->end) {
        TRY(gpu_flush(queue, to));
        queue->begin = queue->end = offset;
    }
    for (size_t done = 0, piece; done < length; done += piece) {
        const size_t filled = queue->end - queue->begin;
        piece = size_min(length - done, GPU_HALF - filled);
        MPID_Pack(from, done, queue->pinned->halves[queue->half] + filled, piece);
        queue->end += piece;
        if (filled + piece == GPU_HALF)
            TRY(gpu_flush(queue, to));
    }
    return MPID_SUCCESS;
}

int gpu_store(gpu_queue *queue, const MPID_Data *to, size_t offset, const void *bytes,
              size_t length)
{
    const MPID_Data from = MPID_Data_host(bytes, length);
    return store_data(queue, to, offset, &from, length);
}

static int upload(const MPID_Data *to, size_t offset, const MPID_Data *from, size_t length)
{
    gpu_queue *queue;
    TRY(gpu_queue_take(to, &queue));
    const int error = store_data(queue, to, offset, from, length);
    return gpu_queue_give_back(queue, error ? error : gpu_flush(queue, to));
}

int gpu_unpack(const MPID_Data *to, size_t offset, const void *from, size_t length)
{
    const MPID_Data packed = MPID_Data_host(from, length);
    return length > 0 ? upload(to, offset, &packed, length) : MPID_SUCCESS;
}

/* ---- Within a GPU ---- */

/* Contiguous buffers may overlap, so the pieces go in the order that memmove would take. */
static int copy_through(gpu_queue *queue, void *scratch, const MPID_Data *to, const MPID_Data *from,
                        size_t length)
{
    const bool goes_backwards = (uintptr_t)to->base > (uintptr_t)from->base;
    for (size_t done = 0, piece; done < length; done += piece) {
        piece = size_min(length - done, COPY_PIECE);
        const size_t offset = goes_backwards ? length - done - piece : done;
        TRY(gpu_gather(queue, from, offset, (uintptr_t)scratch, piece));
        TRY(gpu_scatter(queue, to, offset, (uintptr_t)scratch, piece));
    }
    return gpu_queue_wait(queue);
}

static bool is_one_run(const MPID_Data *data, size_t length, const gpu_allocation *allocation)
{
    return !MPID_Data_layout(data) && gpu_holds(allocation, (uintptr_t)data->base, length);
}

static int copy_within(gpu_queue *queue, const MPID_Data *to, const gpu_allocation *around_to,
                       const MPID_Data *from, size_t length)
{
    const uintptr_t there = (uintptr_t)to->base, here = (uintptr_t)from->base;
    const bool may_overlap = there - here < length || here - there < length;
    if (!may_overlap && is_one_run(to, length, around_to))
        return gpu_gather(queue, from, 0, there, length);
    if (!may_overlap && is_one_run(from, length, &queue->allocation))
        return gpu_scatter(queue, to, 0, here, length);
    void *scratch;
    if (MPID_Gpu_alloc(size_min(length, COPY_PIECE), from, &scratch) != MPID_SUCCESS)
        return may_overlap && !MPID_Data_layout(to) && !MPID_Data_layout(from)
                   ? MPID_Error(MPID_ERR_NO_MEM, "out of GPU memory for copying %zu bytes", length)
                   : download(to, from, 0, length);
    const int error = copy_through(queue, scratch, to, from, length);
    gpu_queue_wait(queue);
    MPID_Gpu_free(scratch);
    return error;
}

int gpu_copy(const MPID_Data *to, const MPID_Data *from, size_t length)
{
    gpu_allocation around_to;
    gpu_queue *queue;
    if (length == 0 || (to->base == from->base && to->layout == from->layout))
        return MPID_SUCCESS;
    if (!MPID_Data_is_on_gpu(from))
        return upload(to, 0, from, length);
    if (!MPID_Data_is_on_gpu(to))
        return download(to, from, 0, length);
    TRY(gpu->find(gpu_first_byte(to), &around_to));
    TRY(gpu_queue_take(from, &queue));
    return gpu_queue_give_back(queue, around_to.context == queue->context
                                          ? copy_within(queue, to, &around_to, from, length)
                                          : download(to, from, 0, length));
}
