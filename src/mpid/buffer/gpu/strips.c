/* Packs and unpacks on a GPU. Any layout comes apart into strips, each of which is one run over
 * many turns of a loop. The driver copies a few strips itself, and one kernel copies many. */
#include "mpid/buffer/gpu/gpu.h"
#include "mpid/buffer/layout.h"
#include "mpid/core/settings.h"

/* A kernel is of more use than the driver's copies from this many of those, or this many rows. */
enum { MOST_DRIVER_COPIES = 4, MOST_DRIVER_ROWS = 16 * 1024 };

/* The strips of one call, which collect until it is clear who copies them. */
typedef struct batch {
    gpu_queue *queue;
    bool is_packing;
    gpu_strip few[MOST_DRIVER_COPIES];
    gpu_strip *strips; /* `few`, or the free end of the queue's pinned table */
    size_t count, capacity;
} batch;

/* ---- By the driver ---- */

static int copy_each_row(gpu_queue *queue, const gpu_strip *strip)
{
    gpu_strip row = {strip->to, strip->from, .width = strip->width, .rows = 1};
    queue->is_busy = true;
    for (size_t i = 0; i < strip->rows; i++) {
        TRY(gpu->copy(queue->context, queue->stream, &row));
        row.to += (uint64_t)strip->to_pitch;
        row.from += (uint64_t)strip->from_pitch;
    }
    return MPID_SUCCESS;
}

static bool is_one_copy(const gpu_strip *strip)
{
    const int64_t width = (int64_t)strip->width;
    return strip->rows == 1 || (strip->to_pitch >= width && strip->to_pitch <= INT32_MAX &&
                                strip->from_pitch >= width && strip->from_pitch <= INT32_MAX);
}

/* The driver may refuse pitches that it has not chosen. */
static int copy_by_driver(gpu_queue *queue, const gpu_strip *strip)
{
    queue->is_busy = true;
    if (strip->rows > 1 && is_one_copy(strip) &&
        gpu->copy(queue->context, queue->stream, strip) == MPID_SUCCESS)
        return MPID_SUCCESS;
    return copy_each_row(queue, strip);
}

/* ---- Batches ---- */

static bool has_kernels(const gpu_queue *queue)
{
    return settings.gpu_kernels && gpu->has_kernels(queue->context);
}

static bool suits_driver(const batch *some)
{
    size_t copies = 0, rows = 0;
    for (size_t i = 0; i < some->count; i++) {
        copies += is_one_copy(&some->strips[i]) ? 1 : some->strips[i].rows;
        rows += some->strips[i].rows;
    }
    return copies <= MOST_DRIVER_COPIES && rows <= MOST_DRIVER_ROWS;
}

static int move_to_table(batch *some)
{
    gpu_queue *queue = some->queue;
    TRY(gpu_queue_pin(queue));
    if (queue->strips_used > GPU_MOST_STRIPS / 2)
        TRY(gpu_queue_wait(queue));
    some->strips = queue->pinned->strips + queue->strips_used;
    some->capacity = GPU_MOST_STRIPS - queue->strips_used;
    for (size_t i = 0; i < some->count; i++)
        some->strips[i] = some->few[i];
    return MPID_SUCCESS;
}

static void begin_batch(batch *some)
{
    some->strips = some->few;
    some->count = 0;
    some->capacity = COUNT_OF(some->few);
}

static int submit(batch *some)
{
    gpu_queue *queue = some->queue;
    if (suits_driver(some) || !has_kernels(queue)) {
        for (size_t i = 0; i < some->count; i++)
            TRY(copy_by_driver(queue, &some->strips[i]));
    } else {
        if (some->strips == some->few)
            TRY(move_to_table(some));
        queue->is_busy = true;
        queue->strips_used += some->count;
        TRY(gpu->copy_by_kernel(queue->context, queue->stream, some->strips, some->count));
        stats_add(&gpu_stats.packing_kernels, 1);
    }
    begin_batch(some);
    return MPID_SUCCESS;
}

static int add_strip(batch *some, gpu_strip strip)
{
    if (some->count == some->capacity)
        TRY(some->strips == some->few ? move_to_table(some) : submit(some));
    some->strips[some->count++] = strip;
    return MPID_SUCCESS;
}

int gpu_copy_strip(gpu_queue *queue, const gpu_strip *strip)
{
    batch one = {.queue = queue};
    begin_batch(&one);
    TRY(add_strip(&one, *strip));
    return submit(&one);
}

/* ---- Taking a layout apart ---- */

bool gpu_holds_rows(const gpu_allocation *allocation, const gpu_rows *rows)
{
    ptrdiff_t to_last;
    return !__builtin_mul_overflow(rows->count - 1, rows->pitch, &to_last) &&
           gpu_holds(allocation, rows->address, rows->width) &&
           gpu_holds(allocation, rows->address + (uintptr_t)to_last, rows->width);
}

/* The rows of one run of the stretch, in its first round. */
static gpu_rows rows_of_run(const Stretch *stretch, const Part *run)
{
    const uintptr_t address = stretch->base + (uintptr_t)run->offset;
    if (stretch->run_count == 1 && stretch->stride == (ptrdiff_t)stretch->turn_size)
        return (gpu_rows){address, 1, stretch->turns * stretch->turn_size, 0};
    return (gpu_rows){address, stretch->turns, part_size(run), stretch->stride};
}

bool gpu_rows_of(const MPID_Data *data, size_t length, const gpu_allocation *allocation,
                 gpu_rows *rows)
{
    Stretch stretch;
    layout_seek(data, 0, length, &stretch);
    *rows = rows_of_run(&stretch, stretch.runs);
    return rows->count * rows->width == length && gpu_holds_rows(allocation, rows);
}

/* A kernel that went astray would ruin the program's context. */
static bool is_within_reach(gpu_queue *queue, const gpu_rows *rows)
{
    gpu_allocation other;
    if (!gpu_holds(&queue->allocation, rows->address, 1) && gpu->owns(rows->address) &&
        gpu->find(rows->address, &other) == MPID_SUCCESS && other.context == queue->context)
        queue->allocation = other;
    return gpu_holds_rows(&queue->allocation, rows);
}

/* Rows in several allocations, or in other memory, are left to the driver one by one. */
static int add_rows(batch *some, gpu_rows rows, uintptr_t packed, size_t packed_pitch)
{
    const int64_t tight = (int64_t)packed_pitch;
    const gpu_strip strip =
        some->is_packing
            ? (gpu_strip){packed, rows.address, tight, rows.pitch, rows.width, rows.count}
            : (gpu_strip){rows.address, packed, rows.pitch, tight, rows.width, rows.count};
    return is_within_reach(some->queue, &rows) ? add_strip(some, strip)
                                               : copy_each_row(some->queue, &strip);
}

static int move(batch *some, const MPID_Data *data, size_t offset, uintptr_t packed, size_t length)
{
    begin_batch(some);
    for (size_t moved = 0; moved < length;) {
        Stretch stretch;
        layout_seek(data, offset + moved, length - moved, &stretch);
        for (; stretch.rounds > 0; stretch.rounds--) {
            for (const Part *run = stretch.runs; run < stretch.runs + stretch.run_count; run++)
                TRY(add_rows(some, rows_of_run(&stretch, run),
                             packed + moved + run->start - stretch.runs->start, stretch.turn_size));
            moved += stretch.turns * stretch.turn_size;
            stretch.base += (uintptr_t)stretch.round_stride;
        }
    }
    return submit(some);
}

int gpu_gather(gpu_queue *queue, const MPID_Data *from, size_t offset, uintptr_t to, size_t length)
{
    return move(&(batch){.queue = queue, .is_packing = true}, from, offset, to, length);
}

int gpu_scatter(gpu_queue *queue, const MPID_Data *to, size_t offset, uintptr_t from, size_t length)
{
    return move(&(batch){.queue = queue}, to, offset, from, length);
}
