/* Accumulates and compare-and-swap on memory of this process, or memory that it has mapped. */
#ifndef SLUICE_MPIR_ACCUMULATE_H
#define SLUICE_MPIR_ACCUMULATE_H

#include <string.h>

#include "mpi/op/op.h"
#include "mpi/rma/locks.h"

/* The size of the largest predefined datatype. */
enum { MPIR_LARGEST_VALUE = 32 };
/* The accumulate lock is held for at most so many bytes of host memory at a time, which fit the L1
 * cache. */
enum { MPIR_ACCUMULATE_BATCH = 8 * KIB };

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

/* Combines packed operands into packed values, both in host memory. Not for MPI_NO_OP. */
void MPIR_Combine(MPIR_Arithmetic arithmetic, const char *operands, char *values, size_t bytes);

/* Copies all of `target` to `result`, unless that is NULL, and combines `operand` into it. Each
 * value changes atomically. MPI_NO_OP ignores the operand. */
int MPIR_Accumulate_here(MPIR_Accumulate_lock *lock, MPIR_Arithmetic arithmetic,
                         const MPID_Data *target, const MPID_Data *operand,
                         const MPID_Data *result);

/* The operands of a compare-and-swap are the replacement and then the expected value, packed in
 * host memory. `previous` is in host memory too. */
int MPIR_Compare_and_swap_here(MPIR_Accumulate_lock *lock, const MPID_Data *target,
                               const char *operands, char *previous);

#endif
