/* Reduction operations. */
#ifndef SLUICE_MPIR_OP_H
#define SLUICE_MPIR_OP_H

#include "mpi/core/error.h"
#include "mpi/datatype/datatype.h"
#include "mpi/op/kernels.h"

struct MPIR_Op {
    MPIR_Object object;
    bool commutative;
    MPIR_Operation operation;

    /* A predefined operation has these, */
    const char *name;
    unsigned families; /* the MPIR_Family bits of the datatypes that it takes */
    MPIR_Kernel kernels[MPIR_FORMATS];

    /* and the user's has one of these. */
    MPI_User_function *function;
    MPI_User_function_c *large_function;
};

/* Sets up the predefined operations. */
void MPIR_Op_set_up(void);

/* inout = in op inout, on buffers in the datatype's own layout, for a pair that has passed the
 * check. Other threads get the lock while the user's function runs. */
int MPIR_Op_apply(const MPIR_Op *op, const void *in, void *inout, MPI_Count count,
                  const MPIR_Datatype *datatype);

/* For a pair that has passed the check: the loop, or NULL if the operation is the user's. Its
 * arrays start at the buffer's address, and their elements are `extent` bytes apart, which for
 * pairs such as MPI_DOUBLE_INT is more than `size`. */
static inline MPIR_Kernel MPIR_Op_kernel(const MPIR_Op *op, const MPIR_Datatype *datatype)
{
    return op->kernels[datatype->format];
}

int MPIR_Op_reduce_on_gpu(const MPIR_Op *op, const MPIR_Datatype *datatype, MPI_Count count,
                          MPID_Data left, MPID_Data right, MPID_Data out);

/* out = left op right, by that loop or the GPU's. The buffers may be in any mix of memories. */
static inline int MPIR_Op_reduce(const MPIR_Op *op, const MPIR_Datatype *datatype, MPI_Count count,
                                 const MPID_Data *left, const MPID_Data *right,
                                 const MPID_Data *out)
{
    if (UNLIKELY(MPID_Data_is_on_gpu(left) | MPID_Data_is_on_gpu(right) | MPID_Data_is_on_gpu(out)))
        return MPIR_Op_reduce_on_gpu(op, datatype, count, *left, *right, *out);
    MPID_Reduce(MPIR_Op_kernel(op, datatype), left, right, out, (size_t)count);
    return MPI_SUCCESS;
}

/* Whether `op` is a predefined reduction that takes the datatype. */
static inline bool MPIR_Op_is_defined(const MPIR_Op *op, const MPIR_Datatype *datatype)
{
    return (op->families & datatype->family) && MPIR_Op_kernel(op, datatype);
}

MPIR_COLD int MPIR_Op_refuse(const MPIR_Op *op, const MPIR_Datatype *datatype);

/* Gives MPI_ERR_OP if a reduction may not combine `datatype` by `op`. */
static inline int MPIR_Op_check(const MPIR_Op *op, const MPIR_Datatype *datatype)
{
    if (LIKELY(MPIR_Op_is_defined(op, datatype) || op->operation == MPIR_OP_USER))
        return MPI_SUCCESS;
    return MPIR_Failure(MPIR_Op_refuse(op, datatype));
}

#endif
