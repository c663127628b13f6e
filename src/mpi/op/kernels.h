/* The loops of the predefined operations. They know nothing of mpi.h, so all ABIs share them. */
#ifndef SLUICE_MPIR_KERNELS_H
#define SLUICE_MPIR_KERNELS_H

#include "include/mpid_buffer.h"

/* These take arrays of any alignment. Apply one to a user's buffer with MPIR_Op_reduce. */
typedef MPID_Kernel MPIR_Kernel;

typedef enum MPIR_Operation {
    MPIR_OP_USER,
    MPIR_OP_SUM,
    MPIR_OP_PROD,
    MPIR_OP_MIN,
    MPIR_OP_MAX,
    MPIR_OP_LAND,
    MPIR_OP_LOR,
    MPIR_OP_LXOR,
    MPIR_OP_BAND,
    MPIR_OP_BOR,
    MPIR_OP_BXOR,
    MPIR_OP_MINLOC,
    MPIR_OP_MAXLOC,
    MPIR_OP_REPLACE,
    MPIR_OP_NO_OP,
    MPIR_OPERATIONS
} MPIR_Operation;

/* How the processor holds an operand. */
typedef enum MPIR_Format {
    MPIR_FORMAT_NONE,
    MPIR_INT8,
    MPIR_INT16,
    MPIR_INT32,
    MPIR_INT64,
    MPIR_INT128,
    MPIR_UINT8,
    MPIR_UINT16,
    MPIR_UINT32,
    MPIR_UINT64,
    MPIR_UINT128,
    MPIR_HALF,
    MPIR_FLOAT,
    MPIR_DOUBLE,
    MPIR_LONG_DOUBLE,
    MPIR_QUAD,
    MPIR_HALF_COMPLEX,
    MPIR_FLOAT_COMPLEX,
    MPIR_DOUBLE_COMPLEX,
    MPIR_LONG_DOUBLE_COMPLEX,
    MPIR_QUAD_COMPLEX,
    MPIR_SHORT_INT,
    MPIR_INT_INT,
    MPIR_LONG_INT,
    MPIR_FLOAT_INT,
    MPIR_DOUBLE_INT,
    MPIR_LONG_DOUBLE_INT,
    MPIR_FLOAT_FLOAT,
    MPIR_DOUBLE_DOUBLE,
    MPIR_FORMATS
} MPIR_Format;

/* The fastest loop that this processor runs, or NULL if the format has no such operation. */
MPIR_Kernel MPIR_Kernel_find(MPIR_Operation operation, MPIR_Format format);

#endif
