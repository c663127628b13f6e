/* Accumulates and compare-and-swap on memory of this process, or memory that it has mapped. */
#include "mpi/rma/accumulate.h"

#include <stdlib.h>
#include <string.h>

/* Kernels expect a pair's padding, which the packed form lacks. */
static void combine_padded_pairs(MPIR_Arithmetic arithmetic, MPIR_Kernel kernel,
                                 const char *operands, char *values, size_t bytes)
{
    const size_t head = arithmetic.size - sizeof(int), index = head + arithmetic.gap;
    for (size_t at = 0; at < bytes; at += arithmetic.size) {
        char operand[MPIR_LARGEST_VALUE], value[MPIR_LARGEST_VALUE];
        memcpy(operand, operands + at, head);
        memcpy(operand + index, operands + at + head, sizeof(int));
        memcpy(value, values + at, head);
        memcpy(value + index, values + at + head, sizeof(int));
        kernel(operand, value, value, 1);
        memcpy(values + at, value, head);
        memcpy(values + at + head, value + index, sizeof(int));
    }
}

void MPIR_Combine(MPIR_Arithmetic arithmetic, const char *operands, char *values, size_t bytes)
{
    const MPIR_Kernel kernel = MPIR_Kernel_find(arithmetic.operation, arithmetic.format);
    if (arithmetic.operation == MPIR_OP_REPLACE)
        memmove(values, operands, bytes);
    else if (arithmetic.size == arithmetic.extent)
        kernel(operands, values, values, bytes / arithmetic.size);
    else
        combine_padded_pairs(arithmetic, kernel, operands, values, bytes);
}

/* Finds some of the data's packed bytes: where they lie if they are addressable, or else in `room`.
 */
static int view_packed(const MPID_Data *data, size_t offset, size_t bytes, char *room, char **view)
{
    if (MPID_Data_is_addressable(data)) {
        *view = (char *)MPID_Data_address(data) + offset;
        return MPI_SUCCESS;
    }
    *view = room;
    return MPID_Pack(data, offset, room, bytes);
}

typedef struct Accumulate {
    MPIR_Accumulate_lock *lock;
    MPIR_Arithmetic arithmetic;
    const MPID_Data *target, *operand, *result; /* the last two may be NULL */
} Accumulate;

/* Needs the lock. `operands` is NULL for MPI_NO_OP. */
static int update_values(const Accumulate *whole, size_t offset, size_t bytes, const char *operands,
                         char *room)
{
    char *values;
    TRY(view_packed(whole->target, offset, bytes, room, &values));
    if (whole->result)
        TRY(MPID_Unpack(whole->result, offset, values, bytes));
    if (!operands)
        return MPI_SUCCESS;
    MPIR_Combine(whole->arithmetic, operands, values, bytes);
    return values == room ? MPID_Unpack(whole->target, offset, values, bytes) : MPI_SUCCESS;
}

/* `room` holds two batches. */
static int accumulate_in(const Accumulate *whole, char *room, size_t most)
{
    const size_t batch = (unsigned)most - (unsigned)most % whole->arithmetic.size;
    for (size_t offset = 0; offset < whole->target->bytes; offset += batch) {
        const size_t bytes = size_min(batch, whole->target->bytes - offset);
        char *operands = NULL;
        if (whole->operand)
            TRY(view_packed(whole->operand, offset, bytes, room, &operands));
        MPIR_Accumulate_lock_take(whole->lock);
        const int error = update_values(whole, offset, bytes, operands, room + most);
        MPIR_Accumulate_lock_release(whole->lock);
        TRY(error);
    }
    return MPI_SUCCESS;
}

static bool is_on_gpu(const MPID_Data *data)
{
    return data && MPID_Data_is_on_gpu(data);
}

int MPIR_Accumulate_here(MPIR_Accumulate_lock *lock, MPIR_Arithmetic arithmetic,
                         const MPID_Data *target, const MPID_Data *operand, const MPID_Data *result)
{
    const bool changes = arithmetic.operation != MPIR_OP_NO_OP;
    const Accumulate whole = {lock, arithmetic, target, changes ? operand : NULL, result};
    /* Each copy to or from a GPU is slow, so it gets longer batches if there is memory for them. */
    const bool wants_large = target->bytes > MPIR_ACCUMULATE_BATCH &&
                             (is_on_gpu(target) || is_on_gpu(whole.operand) || is_on_gpu(result));
    char *large = UNLIKELY(wants_large) ? malloc((size_t)2 * MPIR_STAGE_BYTES) : NULL;
    _Alignas(CACHE_LINE) char small[2 * MPIR_ACCUMULATE_BATCH];
    if (!large)
        return accumulate_in(&whole, small, MPIR_ACCUMULATE_BATCH);
    const int error = accumulate_in(&whole, large, MPIR_STAGE_BYTES);
    free(large);
    return error;
}

int MPIR_Compare_and_swap_here(MPIR_Accumulate_lock *lock, const MPID_Data *target,
                               const char *operands, char *previous)
{
    MPIR_Accumulate_lock_take(lock);
    int error = MPID_Pack(target, 0, previous, target->bytes);
    if (!error && memcmp(previous, operands + target->bytes, target->bytes) == 0)
        error = MPID_Unpack(target, 0, operands, target->bytes);
    MPIR_Accumulate_lock_release(lock);
    return error;
}
