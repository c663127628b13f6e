/* Buffers in a GPU's memory, as the rest of the device uses them. All of it is safe for threads. */
#ifndef SLUICE_GPU_H
#define SLUICE_GPU_H

#include "include/mpid.h"
#include "mpid/buffer/gpu/vendor.h"
#include "mpid/core/device.h"
#include "mpid/core/settings.h"
#include "mpid/core/stats.h"
#include "util/basics.h"

/* Set before the first buffer is marked as a GPU's, and then for good. */
extern const gpu_vendor *gpu;

/* The data must not be empty. */
uintptr_t gpu_first_byte(const MPID_Data *data);

static inline bool gpu_holds(const gpu_allocation *allocation, uintptr_t address, size_t bytes)
{
    const size_t offset = address - allocation->start;
    return offset <= allocation->size && bytes <= allocation->size - offset;
}

static inline MPID_Data gpu_data(uintptr_t address, size_t bytes)
{
    return (MPID_Data){(void *)address, bytes, (const MPID_Layout *)MPID_GPU_MARK};
}

/* Whether a card may read and write it. Memory from pools, and managed memory, can move. */
static inline bool gpu_suits_network(const gpu_allocation *allocation)
{
    return settings.gpu_rdma && device.network_takes_gpu && allocation->can_export;
}

/* ---- queue.c ---- */

/* Staging copies one half of a queue's pinned memory while the host works on the other. */
enum { GPU_HALF = 512 * KIB, GPU_MOST_STRIPS = 2048 };

typedef struct gpu_pinned {
    char halves[2][GPU_HALF];
    gpu_strip strips[GPU_MOST_STRIPS];
} gpu_pinned;

/* A stream with what its work needs, which one call or transfer has at a time. */
typedef struct gpu_queue {
    gpu_context *context;
    void *stream;
    bool is_busy;       /* it has been given work since it was last seen idle */
    gpu_pinned *pinned; /* NULL until gpu_queue_pin */
    size_t strips_used; /* by kernels that may still be running */
    struct gpu_queue *next;

    gpu_allocation allocation; /* the last that the taker's data was found in */
    /* For stage.c: the host's half, the packed range in it, and the end of that in the other. */
    int half;
    size_t begin, end, ahead;
} gpu_queue;

/* Gives an idle queue on the data's GPU. */
int gpu_queue_take(const MPID_Data *data, gpu_queue **queue);
/* Whether so many are taken that nobody should keep one while waiting for a peer. */
bool gpu_queues_are_scarce(void);
/* Waits until it is idle. Returns `error`, or else the wait's. */
int gpu_queue_give_back(gpu_queue *queue, int error);
int gpu_queue_wait(gpu_queue *queue);
int gpu_queue_test(gpu_queue *queue, bool *is_idle);
int gpu_queue_pin(gpu_queue *queue);

/* ---- strips.c: these only start their copies ---- */

/* Between a range of the data's packed form and contiguous memory, pinned or of the same GPU. */
int gpu_gather(gpu_queue *queue, const MPID_Data *from, size_t offset, uintptr_t to, size_t length);
int gpu_scatter(gpu_queue *queue, const MPID_Data *to, size_t offset, uintptr_t from,
                size_t length);
/* Each side lies within one allocation that the queue's GPU reaches. */
int gpu_copy_strip(gpu_queue *queue, const gpu_strip *strip);

/* Runs of one width at equal distances. Contiguous bytes are one row. */
typedef struct gpu_rows {
    uintptr_t address;
    size_t count, width;
    ptrdiff_t pitch;
} gpu_rows;

/* Whether the data's first `length` bytes are such rows, and all within the allocation. */
bool gpu_rows_of(const MPID_Data *data, size_t length, const gpu_allocation *allocation,
                 gpu_rows *rows);
bool gpu_holds_rows(const gpu_allocation *allocation, const gpu_rows *rows);

/* ---- stage.c: through pinned memory ---- */

/* Gives some packed bytes from `offset` on, which last until the next call, and starts fetching
 * those after them, up to `end`. */
int gpu_fetch(gpu_queue *queue, const MPID_Data *from, size_t offset, size_t end,
              const void **bytes, size_t *length);
/* Collects bytes for `offset`, and starts their copy when it has many or is flushed. */
int gpu_store(gpu_queue *queue, const MPID_Data *to, size_t offset, const void *bytes,
              size_t length);
int gpu_flush(gpu_queue *queue, const MPID_Data *to);

/* MPID_Pack, MPID_Unpack and MPID_Copy, for data on a GPU. */
int gpu_pack(const MPID_Data *from, size_t offset, void *to, size_t length);
int gpu_unpack(const MPID_Data *to, size_t offset, const void *from, size_t length);
int gpu_copy(const MPID_Data *to, const MPID_Data *from, size_t length);

/* Our own copies wait for the program's default stream. Call this before another's. */
int gpu_await_default_stream(const MPID_Data *data, gpu_context *context);

/* ---- scratch.c ---- */

/* The memory that MPID_Gpu_alloc takes for that many bytes. */
size_t gpu_scratch_size(size_t bytes);
/* Frees the blocks that are kept for reuse. */
void gpu_scratch_trim(void);

/* ---- detect.c ---- */

/* Whether the allocation has been named here before, as far as that is remembered. */
bool gpu_note_use(const gpu_allocation *allocation);

#endif
