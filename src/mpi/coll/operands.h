/* Reduces the operands of an arena's members where they lie, bracketed as tree.h says.
 * All of them are in host memory, and so is the result, so nothing here can fail. */
#ifndef SLUICE_COLL_OPERANDS_H
#define SLUICE_COLL_OPERANDS_H

#include "mpi/coll/arena.h"
#include "mpi/coll/reduction.h"
#include "mpi/coll/tree.h"

enum { MOST_OPERAND_BYTES = 4 * KIB }; /* partial results of this size stay in the L1 cache */

/* The same elements of every member's operand. */
typedef struct Operands {
    const Arena *arena;
    MPID_Data own; /* this member's */
    size_t offset; /* of the others', in each Member's `cell` */
    MPI_Count count;
    const MPIR_Op *op;
    const MPIR_Datatype *type;
} Operands;

static inline MPID_Data operand_of(const Operands *operands, int member)
{
    const Arena *arena = operands->arena;
    if (member == arena->rank)
        return operands->own;
    return MPID_Data_host(arena->members[member].cell + operands->offset, operands->own.bytes);
}

/* For a range of two or more members. */
static inline void operands_reduce_range(const Operands *operands, Range range,
                                         const MPID_Data *out)
{
    const Range lower = lower_half(range), upper = upper_half(range);
    alignas(CACHE_LINE) char spare[MOST_OPERAND_BYTES];
    const MPID_Data left =
        lower.size == 1 ? operand_of(operands, lower.first) : MPID_Data_host(spare, out->bytes);
    const MPID_Data right = upper.size == 1 ? operand_of(operands, upper.first) : *out;
    if (lower.size > 1)
        operands_reduce_range(operands, lower, &left);
    if (upper.size > 1)
        operands_reduce_range(operands, upper, out);
    (void)combine(operands->op, operands->type, operands->count, &left, &right, out);
}

/* `out` must not be the member's own operand. */
static inline void operands_reduce(const Operands *operands, const MPID_Data *out)
{
    operands_reduce_range(operands, (Range){0, operands->arena->size}, out);
}

#endif
