/* The atomic operations, on memory that this process can address. */
#ifndef SLUICE_MPIR_UPDATE_H
#define SLUICE_MPIR_UPDATE_H

#include <string.h>

#include "mpi/op/op.h"
#include "mpi/rma/guard.h"

/* The size of the largest predefined datatype. */
enum { MPIR_LARGEST_VALUE = 32 };

/* How an accumulate combines packed values. It has no handle or pointer, so it can be sent. */
typedef struct MPIR_Arithmetic {
    uint8_t operation, format;
    uint8_t size, extent; /* of one value */
    uint8_t gap;          /* before the int of a pair */
} MPIR_Arithmetic;

static inline MPIR_Arithmetic MPIR_Arithmetic_of(const MPIR_Op *op, const MPIR_Datatype *basic)
{
    return (MPIR_Arithmetic){op->operation, basic->format, basic->size, basic->extent,
                             basic->true_extent - basic->size};
}

/* Copies all of `place` to `result`, unless that is NULL, and combines `operand` into it. Each
 * value changes atomically. MPI_NO_OP ignores the operand. */
void MPIR_Accumulate_here(MPIR_Guard *guard, MPIR_Arithmetic arithmetic, const MPID_Data *place,
                          const MPID_Data *operand, const MPID_Data *result);

/* ---- Single contiguous values, inline because they take a few nanoseconds ---- */

static inline void MPIR_Fetch_and_op_here(MPIR_Guard *guard, const MPIR_Op *op,
                                          const MPIR_Datatype *type, void *place, size_t size,
                                          const void *operand, void *result)
{
    char previous[MPIR_LARGEST_VALUE];
    MPIR_Guard_begin_update(guard);
    memcpy(previous, place, size);
    if (op->operation == MPIR_OP_REPLACE)
        memmove(place, operand, size);
    else if (op->operation != MPIR_OP_NO_OP)
        MPIR_Op_kernel(op, type)(operand, place, place, 1);
    MPIR_Guard_end_update(guard);
    memcpy(result, previous, size);
}

static inline void MPIR_Compare_and_swap_here(MPIR_Guard *guard, void *place, size_t size,
                                              const void *replacement, const void *expected,
                                              void *result)
{
    char previous[MPIR_LARGEST_VALUE];
    MPIR_Guard_begin_update(guard);
    memcpy(previous, place, size);
    if (memcmp(previous, expected, size) == 0)
        memmove(place, replacement, size);
    MPIR_Guard_end_update(guard);
    memcpy(result, previous, size);
}

#endif
