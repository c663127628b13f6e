/* Accumulates and compare-and-swap on memory of this process, or memory that it has mapped. */
#include "mpi/rma/accumulate.h"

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

/* Some of the data's packed bytes: where they lie if they are addressable, or else in `room`. */
static char *packed_view(const MPID_Data *data, size_t offset, size_t bytes, char *room)
{
    if (MPID_Data_is_addressable(data))
        return (char *)MPID_Data_address(data) + offset;
    MPID_Pack(data, offset, room, bytes);
    return room;
}

void MPIR_Accumulate_here(MPIR_Accumulate_lock *lock, MPIR_Arithmetic arithmetic,
                          const MPID_Data *target, const MPID_Data *operand,
                          const MPID_Data *result)
{
    enum { BATCH = MPIR_ACCUMULATE_BATCH };
    _Alignas(CACHE_LINE) char operand_room[BATCH], value_room[BATCH];
    const bool changes = arithmetic.operation != MPIR_OP_NO_OP;
    const size_t batch = BATCH - BATCH % (unsigned)arithmetic.size;
    for (size_t offset = 0; offset < target->bytes; offset += batch) {
        const size_t bytes = size_min(batch, target->bytes - offset);
        const char *operands = changes ? packed_view(operand, offset, bytes, operand_room) : NULL;
        MPIR_Accumulate_lock_take(lock);
        char *values = packed_view(target, offset, bytes, value_room);
        if (result)
            MPID_Unpack(result, offset, values, bytes);
        if (changes)
            MPIR_Combine(arithmetic, operands, values, bytes);
        if (changes && values == value_room)
            MPID_Unpack(target, offset, values, bytes);
        MPIR_Accumulate_lock_release(lock);
    }
}

void MPIR_Compare_and_swap_here(MPIR_Accumulate_lock *lock, const MPID_Data *target,
                                const char *operands, char *previous)
{
    MPIR_Accumulate_lock_take(lock);
    MPID_Pack(target, 0, previous, target->bytes);
    if (memcmp(previous, operands + target->bytes, target->bytes) == 0)
        MPID_Unpack(target, 0, operands, target->bytes);
    MPIR_Accumulate_lock_release(lock);
}
