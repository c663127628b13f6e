/* Predefined operations on buffers of which some are on a GPU. */
#include "mpi/op/op.h"

/* The device reduces on the host if the operation or the format is not in these two tables. */
static const MPID_Operation OPERATIONS[MPIR_OPERATIONS] = {
    [MPIR_OP_SUM] = MPID_OP_SUM,       [MPIR_OP_PROD] = MPID_OP_PROD,
    [MPIR_OP_MIN] = MPID_OP_MIN,       [MPIR_OP_MAX] = MPID_OP_MAX,
    [MPIR_OP_LAND] = MPID_OP_LAND,     [MPIR_OP_LOR] = MPID_OP_LOR,
    [MPIR_OP_LXOR] = MPID_OP_LXOR,     [MPIR_OP_BAND] = MPID_OP_BAND,
    [MPIR_OP_BOR] = MPID_OP_BOR,       [MPIR_OP_BXOR] = MPID_OP_BXOR,
    [MPIR_OP_MINLOC] = MPID_OP_MINLOC, [MPIR_OP_MAXLOC] = MPID_OP_MAXLOC};

static const MPID_Format FORMATS[MPIR_FORMATS] = {
    [MPIR_INT8] = MPID_INT8,
    [MPIR_INT16] = MPID_INT16,
    [MPIR_INT32] = MPID_INT32,
    [MPIR_INT64] = MPID_INT64,
    [MPIR_UINT8] = MPID_UINT8,
    [MPIR_UINT16] = MPID_UINT16,
    [MPIR_UINT32] = MPID_UINT32,
    [MPIR_UINT64] = MPID_UINT64,
    [MPIR_FLOAT] = MPID_FLOAT,
    [MPIR_DOUBLE] = MPID_DOUBLE,
    [MPIR_FLOAT_COMPLEX] = MPID_FLOAT_COMPLEX,
    [MPIR_DOUBLE_COMPLEX] = MPID_DOUBLE_COMPLEX,
    [MPIR_SHORT_INT] = MPID_SHORT_INT,
    [MPIR_INT_INT] = MPID_INT_INT,
    [MPIR_LONG_INT] = MPID_LONG_INT,
    [MPIR_FLOAT_INT] = MPID_FLOAT_INT,
    [MPIR_DOUBLE_INT] = MPID_DOUBLE_INT,
    [MPIR_FLOAT_FLOAT] = MPID_FLOAT_FLOAT,
    [MPIR_DOUBLE_DOUBLE] = MPID_DOUBLE_DOUBLE,
};

OUT_OF_LINE int MPIR_Op_reduce_on_gpu(const MPIR_Op *op, const MPIR_Datatype *datatype,
                                      MPI_Count count, MPID_Data left, MPID_Data right,
                                      MPID_Data out)
{
    const MPID_Reduction reduction = {MPIR_Op_kernel(op, datatype), OPERATIONS[op->operation],
                                      FORMATS[datatype->format], (size_t)datatype->extent,
                                      (size_t)datatype->true_extent};
    return MPID_Gpu_reduce(&reduction, &left, &right, &out, (size_t)count);
}
