/* The abstract device interface's calls for users' bytes, beside the core's packing calls.
 *
 * The device alone knows whether a buffer is in the host's memory or a GPU's. The layer above takes
 * both by three rules:
 *  - It makes the MPID_Data of a user's buffer with MPID_Data_classify, once, and derives others
 *    from that with MPID_Data_at. GPU memory is marked in `layout`, which is then no pointer.
 *  - It gets a pointer for its own loads, stores and system calls from MPID_Data_address.
 *  - It copies, packs and reduces all other data through the device.
 *
 * These calls need neither MPID_Init nor the lock, and threads may make them at the same time. They
 * return once the bytes are in place, and fail only on GPU memory. */
#ifndef SLUICE_MPID_BUFFER_H
#define SLUICE_MPID_BUFFER_H

#include "mpid_gpu.h"

/* ---- Describing ---- */

/* A buffer that is known to be the host's. `layout` is NULL if the bytes are contiguous. */
static inline MPID_Data MPID_Data_on_host(const void *base, size_t bytes, const MPID_Layout *layout)
{
    return (MPID_Data){(void *)base, bytes, layout};
}

/* The same for contiguous memory, such as the library's own. */
static inline MPID_Data MPID_Data_host(const void *address, size_t bytes)
{
    return MPID_Data_on_host(address, bytes, NULL);
}

/* A user's buffer, in any memory. Pinned memory counts as the host's, and managed as a GPU's. */
static inline MPID_Data MPID_Data_classify(const void *base, size_t bytes,
                                           const MPID_Layout *layout)
{
    if (__builtin_expect(MPID_Gpu_may_be_in_use(), 0))
        layout = MPID_Gpu_mark(base, bytes, layout);
    return (MPID_Data){(void *)base, bytes, layout};
}

/* Other elements of the same buffer, from `displacement` bytes further on in memory. */
static inline MPID_Data MPID_Data_at(const MPID_Data *data, ptrdiff_t displacement, size_t bytes)
{
    return (MPID_Data){(void *)((uintptr_t)data->base + (uintptr_t)displacement), bytes,
                       data->layout};
}

static inline bool MPID_Data_is_on_gpu(const MPID_Data *data)
{
    return (uintptr_t)data->layout & MPID_GPU_MARK;
}

/* The layout that the data was made with: NULL if it is contiguous, in whichever memory. */
static inline const MPID_Layout *MPID_Data_layout(const MPID_Data *data)
{
    return (const MPID_Layout *)((uintptr_t)data->layout & ~(uintptr_t)MPID_GPU_MARK);
}

/* Whether the data is one run of bytes in host memory. */
static inline bool MPID_Data_is_addressable(const MPID_Data *data)
{
    return !data->layout;
}

/* Where that run starts, or NULL for any other data. Empty data may give NULL either way. */
static inline void *MPID_Data_address(const MPID_Data *data)
{
    return MPID_Data_is_addressable(data) ? data->base : NULL;
}

/* ---- Reducing ---- */

/* Applies a kernel to `count` elements in host memory. Each buffer is an array of the kernel's
 * type, which may have padding, as MPI_DOUBLE_INT has. */
static inline void MPID_Reduce(MPID_Kernel kernel, const MPID_Data *left, const MPID_Data *right,
                               const MPID_Data *out, size_t count)
{
    kernel(left->base, right->base, out->base, count);
}

/* For a user's operation: calls `function` with the `base` of both buffers, whatever their layout.
 * A buffer on a GPU is copied whole to the host for it, and `inout` back again, so pass a large one
 * some elements at a time. */
int MPID_Reduce_on_host(void (*function)(void *in, void *inout, void *argument), void *argument,
                        const MPID_Data *in, const MPID_Data *inout);

/* ---- Copying between cores ---- */

/* What one writer has learnt of how far away some readers are. It starts as zeroes, and only one
 * thread at a time may use it. */
typedef struct MPID_Handoff {
    bool has_several_readers; /* for the caller to set; the rest is the device's own */
    bool bypasses_cache;
    uint32_t bytes_until_trial;
    uint32_t cached_ns; /* a running mean of the trials */
} MPID_Handoff;

/* As MPID_Pack, into shared memory that those readers read last and will read next. A release
 * orders it as it does any copy. */
int MPID_Pack_for_readers(const MPID_Data *from, size_t offset, void *to, size_t length,
                          MPID_Handoff *readers);

/* As MPID_Unpack, for so much data that it would only push other data out of the cache. */
int MPID_Unpack_past_cache(const MPID_Data *to, size_t offset, const void *from, size_t length);

/* Whether this processor's L3 cache is so fast that shared buffers are better large than small and
 * often reused. After MPID_Init the ranks of a job that share a node get the same answer. */
bool MPID_Has_fast_l3(void);

#endif
