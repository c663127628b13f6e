/* The atomic operations, on memory that this process can address. */
#include "mpi/rma/update.h"

#include <string.h>

/* The guard is held for at most so many bytes at a time. */
enum { BATCH = 8 * KIB };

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

static void combine(MPIR_Arithmetic arithmetic, const char *operands, char *values, size_t bytes)
{
    const MPIR_Kernel kernel = MPIR_Kernel_find(arithmetic.operation, arithmetic.format);
    if (arithmetic.operation == MPIR_OP_REPLACE)
        memmove(values, operands, bytes);
    else if (arithmetic.size == arithmetic.extent)
        kernel(operands, values, values, bytes / arithmetic.size);
    else
        combine_padded_pairs(arithmetic, kernel, operands, values, bytes);
}

/* Some of the data's packed bytes: where they lie if they are contiguous, or else in `room`. */
static char *packed_view(const MPID_Data *data, size_t offset, size_t bytes, char *room)
{
    if (!data->layout)
        return (char *)data->base + offset;
    MPID_Pack(data, offset, room, bytes);
    return room;
}

void MPIR_Accumulate_here(MPIR_Guard *guard, MPIR_Arithmetic arithmetic, const MPID_Data *place,
                          const MPID_Data *operand, const MPID_Data *result)
{
    _Alignas(CACHE_LINE) char operand_room[BATCH], value_room[BATCH];
    const bool changes = arithmetic.operation != MPIR_OP_NO_OP;
    const size_t batch = BATCH - BATCH % (unsigned)arithmetic.size;
    for (size_t offset = 0; offset < place->bytes; offset += batch) {
        const size_t bytes = size_min(batch, place->bytes - offset);
        const char *operands = changes ? packed_view(operand, offset, bytes, operand_room) : NULL;
        MPIR_Guard_begin_update(guard);
        char *values = packed_view(place, offset, bytes, value_room);
        if (result)
            MPID_Unpack(result, offset, values, bytes);
        if (changes)
            combine(arithmetic, operands, values, bytes);
        if (changes && place->layout)
            MPID_Unpack(place, offset, values, bytes);
        MPIR_Guard_end_update(guard);
    }
}
