/* The abstract device interface's calls for users' bytes, beside the core's packing calls.
 *
 * The device alone knows what kind of memory a buffer is in. Today there is only the host's, but
 * the layer above stays ready for others by three rules:
 *  - It makes the MPID_Data of a user's buffer with MPID_Data_classify, once, and derives others
 *    from that with MPID_Data_at. Another kind of memory would be marked in `layout`.
 *  - It gets a pointer for its own loads, stores and system calls from MPID_Data_address.
 *  - It copies, packs and reduces all other data through the device.
 *
 * These calls need neither MPID_Init nor the lock, and threads may make them at the same time. */
#ifndef SLUICE_MPID_BUFFER_H
#define SLUICE_MPID_BUFFER_H

#include "mpid_types.h"

/* ---- Describing ---- */

/* A user's buffer. `layout` is NULL if the bytes are contiguous. */
static inline MPID_Data MPID_Data_classify(const void *base, size_t bytes,
                                           const MPID_Layout *layout)
{
    return (MPID_Data){(void *)base, bytes, layout};
}

/* Contiguous memory that is known to be the host's, such as the library's own. */
static inline MPID_Data MPID_Data_host(const void *address, size_t bytes)
{
    return (MPID_Data){(void *)address, bytes, NULL};
}

/* Other elements of the same buffer, from `displacement` bytes further on in memory. */
static inline MPID_Data MPID_Data_at(const MPID_Data *data, ptrdiff_t displacement, size_t bytes)
{
    return (MPID_Data){(void *)((uintptr_t)data->base + (uintptr_t)displacement), bytes,
                       data->layout};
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

/* out[i] = left[i] op right[i], on arrays in host memory. `out` may be `left` or `right`. */
typedef void (*MPID_Kernel)(const void *left, const void *right, void *out, size_t count);

/* Applies a kernel to `count` elements. Each buffer is an array of the kernel's type, which may
 * have padding, as MPI_DOUBLE_INT has. */
static inline void MPID_Reduce(MPID_Kernel kernel, const MPID_Data *left, const MPID_Data *right,
                               const MPID_Data *out, size_t count)
{
    kernel(left->base, right->base, out->base, count);
}

/* For a user's operation: calls `function` with the `base` of both buffers, whatever their layout.
 * Buffers in other memory would be copied to the host for it, and `inout` back again. */
static inline void MPID_Reduce_on_host(void (*function)(void *in, void *inout, void *argument),
                                       void *argument, const MPID_Data *in, const MPID_Data *inout)
{
    function(in->base, inout->base, argument);
}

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
void MPID_Pack_for_readers(const MPID_Data *from, size_t offset, void *to, size_t length,
                           MPID_Handoff *readers);

/* As MPID_Unpack, for so much data that it would only push other data out of the cache. */
void MPID_Unpack_past_cache(const MPID_Data *to, size_t offset, const void *from, size_t length);

/* Whether this processor's L3 cache is so fast that shared buffers are better large than small and
 * often reused. After MPID_Init the ranks of a job that share a node get the same answer. */
bool MPID_Has_fast_l3(void);

#endif
