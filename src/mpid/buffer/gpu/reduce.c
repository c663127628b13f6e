/* Reductions with an operand on a GPU: by a kernel if all are on one, and otherwise on the host. */
#include <stdlib.h>
#include <sys/uio.h>

#include "mpid/buffer/gpu/gpu.h"
#include "mpid/core/settings.h"

enum { LEFT, RIGHT, OUT, OPERANDS };

/* ---- By a kernel ---- */

static const struct format {
    uint8_t number, size, index_number, index_size;
} formats[] = {
    [MPID_INT8] = {GPU_SIGNED, 1},
    [MPID_INT16] = {GPU_SIGNED, 2},
    [MPID_INT32] = {GPU_SIGNED, 4},
    [MPID_INT64] = {GPU_SIGNED, 8},
    [MPID_UINT8] = {GPU_UNSIGNED, 1},
    [MPID_UINT16] = {GPU_UNSIGNED, 2},
    [MPID_UINT32] = {GPU_UNSIGNED, 4},
    [MPID_UINT64] = {GPU_UNSIGNED, 8},
    [MPID_FLOAT] = {GPU_REAL, 4},
    [MPID_DOUBLE] = {GPU_REAL, 8},
    [MPID_FLOAT_COMPLEX] = {GPU_COMPLEX, 4},
    [MPID_DOUBLE_COMPLEX] = {GPU_COMPLEX, 8},
    [MPID_SHORT_INT] = {GPU_SIGNED, 2, GPU_SIGNED, 4},
    [MPID_INT_INT] = {GPU_SIGNED, 4, GPU_SIGNED, 4},
    [MPID_LONG_INT] = {GPU_SIGNED, sizeof(long), GPU_SIGNED, 4},
    [MPID_FLOAT_INT] = {GPU_REAL, 4, GPU_SIGNED, 4},
    [MPID_DOUBLE_INT] = {GPU_REAL, 8, GPU_SIGNED, 4},
    [MPID_FLOAT_FLOAT] = {GPU_REAL, 4, GPU_REAL, 4},
    [MPID_DOUBLE_DOUBLE] = {GPU_REAL, 8, GPU_REAL, 8},
};

static size_t bytes_of(const MPID_Reduction *reduction, size_t count)
{
    return (count - 1) * reduction->extent + reduction->true_extent;
}

static bool suits_kernel(const MPID_Reduction *reduction, const MPID_Data *const *operands,
                         size_t count)
{
    const struct format *format = &formats[reduction->format];
    gpu_allocation found[OPERANDS];
    if (!settings.gpu_kernels || reduction->operation == MPID_OP_OTHER ||
        reduction->format == MPID_FORMAT_OTHER)
        return false;
    for (int i = 0; i < OPERANDS; i++) {
        const uintptr_t address = (uintptr_t)operands[i]->base;
        if (!MPID_Data_is_on_gpu(operands[i]) ||
            address % size_max(format->size, format->index_size) != 0 ||
            gpu->find(address, &found[i]) != MPID_SUCCESS || found[i].context != found[0].context ||
            !gpu_holds(&found[i], address, bytes_of(reduction, count)))
            return false;
    }
    return gpu->has_kernels(found[0].context);
}

static int reduce_by_kernel(const MPID_Reduction *reduction, const MPID_Data *const *operands,
                            size_t count)
{
    const struct format *format = &formats[reduction->format];
    const bool is_by_parts = format->number == GPU_COMPLEX && reduction->operation == MPID_OP_SUM;
    const gpu_reduce_job job = {.left = (uintptr_t)operands[LEFT]->base,
                                .right = (uintptr_t)operands[RIGHT]->base,
                                .out = (uintptr_t)operands[OUT]->base,
                                .count = is_by_parts ? 2 * count : count,
                                .operation = reduction->operation,
                                .number = is_by_parts ? GPU_REAL : format->number,
                                .size = format->size,
                                .index_number = format->index_number,
                                .index_size = format->index_size};
    gpu_queue *queue;
    TRY(gpu_queue_take(operands[OUT], &queue));
    queue->is_busy = true;
    stats_add(&gpu_stats.bytes_reduced, count * reduction->extent);
    return gpu_queue_give_back(queue, gpu->reduce(queue->context, queue->stream, &job));
}

/* ---- On the host ---- */

/* `rooms` has `room` bytes for each operand. The result is fetched too if it may have padding. */
static int reduce_piece(const MPID_Reduction *reduction, const MPID_Data *const *operands,
                        size_t first, size_t count, char *rooms, size_t room)
{
    const size_t offset = first * reduction->extent, bytes = bytes_of(reduction, count);
    const bool may_have_padding = MPID_Data_layout(operands[OUT]) != NULL;
    char *on_host[OPERANDS];
    MPID_Data raw[OPERANDS];
    for (int i = 0; i < OPERANDS; i++) {
        const bool is_on_gpu = MPID_Data_is_on_gpu(operands[i]);
        raw[i] = gpu_data((uintptr_t)operands[i]->base + offset, bytes);
        on_host[i] = is_on_gpu ? rooms + (size_t)i * room : raw[i].base;
        if (is_on_gpu && (i != OUT || may_have_padding))
            TRY(gpu_pack(&raw[i], 0, on_host[i], bytes));
    }
    reduction->kernel(on_host[LEFT], on_host[RIGHT], on_host[OUT], count);
    return MPID_Data_is_on_gpu(operands[OUT]) ? gpu_unpack(&raw[OUT], 0, on_host[OUT], bytes)
                                              : MPID_SUCCESS;
}

static int reduce_in_pieces(const MPID_Reduction *reduction, const MPID_Data *const *operands,
                            size_t count)
{
    const size_t most = size_min(count, GPU_HALF / reduction->extent);
    const size_t room = most * reduction->extent;
    char *rooms = calloc(OPERANDS, room);
    if (!rooms)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for reducing a GPU's data on the host");
    int error = MPID_SUCCESS;
    for (size_t first = 0; first < count && !error; first += most)
        error =
            reduce_piece(reduction, operands, first, size_min(count - first, most), rooms, room);
    free(rooms);
    return error;
}

int MPID_Gpu_reduce(const MPID_Reduction *reduction, const MPID_Data *left, const MPID_Data *right,
                    const MPID_Data *out, size_t count)
{
    const MPID_Data *const operands[OPERANDS] = {left, right, out};
    if (count == 0)
        return MPID_SUCCESS;
    return suits_kernel(reduction, operands, count) ? reduce_by_kernel(reduction, operands, count)
                                                    : reduce_in_pieces(reduction, operands, count);
}

/* ---- A user's operation ---- */

/* The lowest and just above the highest address of the data's bytes. */
static void find_bounds(const MPID_Data *data, uintptr_t *low, uintptr_t *high)
{
    struct iovec spans[64];
    *low = UINTPTR_MAX, *high = 0;
    for (size_t offset = 0, bytes; offset < data->bytes; offset += bytes) {
        const size_t count = MPID_Spans(data, offset, spans, COUNT_OF(spans), &bytes);
        for (size_t i = 0; i < count; i++) {
            *low = size_min(*low, (uintptr_t)spans[i].iov_base);
            *high = size_max(*high, (uintptr_t)spans[i].iov_base + spans[i].iov_len);
        }
    }
}

/* Gives the same data on the host, with the same alignment. `*memory` is the caller's to free. */
static int mirror(const MPID_Data *data, MPID_Data *on_host, void **memory)
{
    uintptr_t low, high;
    *on_host = *data;
    if (!MPID_Data_is_on_gpu(data) || data->bytes == 0)
        return MPID_SUCCESS;
    find_bounds(data, &low, &high);
    low -= low % _Alignof(max_align_t);
    if (!(*memory = malloc(high - low + _Alignof(max_align_t))))
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for %zu bytes of an operand on a GPU",
                          (size_t)(high - low));
    *on_host = MPID_Data_on_host((void *)((uintptr_t)*memory + (uintptr_t)data->base - low),
                                 data->bytes, MPID_Data_layout(data));
    return MPID_Copy(on_host, data, data->bytes);
}

int MPID_Reduce_on_host(void (*function)(void *in, void *inout, void *argument), void *argument,
                        const MPID_Data *in, const MPID_Data *inout)
{
    void *memory[2] = {NULL, NULL};
    MPID_Data left, right;
    int error = mirror(in, &left, &memory[0]);
    if (!error && !(error = mirror(inout, &right, &memory[1]))) {
        function(left.base, right.base, argument);
        if (memory[1])
            error = MPID_Copy(inout, &right, inout->bytes);
    }
    free(memory[0]);
    free(memory[1]);
    return error;
}
