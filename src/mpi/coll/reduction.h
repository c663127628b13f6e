/* What a reduction works on. Unlike in other collectives, all ranks have the same datatype. */
#ifndef SLUICE_COLL_REDUCTION_H
#define SLUICE_COLL_REDUCTION_H

#include "mpi/coll/blocks.h"
#include "mpi/op/op.h"

typedef struct Reduction {
    const void *in; /* this rank's operand */
    void *out;      /* the result, on the ranks that get one; it may be `in` */
    MPI_Count count;
    MPIR_Datatype *type;
    MPIR_Op *op;
} Reduction;

/* The same operation on other buffers. */
static inline Reduction reduction_between(const Reduction *reduction, const void *in, void *out)
{
    return (Reduction){in, out, reduction->count, reduction->type, reduction->op};
}

/* The same operation on one block of the operands. The caller says where the result goes. */
static inline Reduction reduction_of_block(const Reduction *reduction, const Blocks *operands,
                                           int rank)
{
    return (Reduction){block_address(operands, rank), NULL, block_count(operands, rank),
                       reduction->type, reduction->op};
}

static inline MPID_Data reduction_data(const Reduction *reduction, const void *buffer)
{
    return MPIR_Data(buffer, reduction->count, reduction->type);
}

static inline size_t reduction_bytes(const Reduction *reduction)
{
    return (size_t)reduction->count * (size_t)reduction->type->size;
}

/* out = left op right, for `count` elements. `out` may be `right`, but not `left`. */
static inline int combine(const MPIR_Op *op, const MPIR_Datatype *type, MPI_Count count,
                          const MPID_Data *left, const MPID_Data *right, const MPID_Data *out)
{
    if (MPIR_Op_kernel(op, type))
        return MPIR_Op_reduce(op, type, count, left, right, out);
    if (!is_same_data(*out, *right))
        TRY(MPID_Copy(out, right, right->bytes));
    /* The user's function expects the addresses that MPIR_Data was given. */
    const MPI_Aint back = count <= type->contiguous_up_to ? -type->true_lb : 0;
    return MPIR_Op_apply(op, offset_by(left->base, back), offset_by(out->base, back), count, type);
}

#endif
