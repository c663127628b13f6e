/* Whether a buffer can hold what a call says it holds. */
#ifndef SLUICE_MPIR_CHECK_H
#define SLUICE_MPIR_CHECK_H

#include "mpi/core/error.h"
#include "mpi/datatype/datatype.h"

/* NULL is MPI_BOTTOM, and so is right with a datatype that holds addresses. */
static inline bool MPIR_Is_buffer(const void *buffer, MPI_Count count, const MPIR_Datatype *type)
{
    MPI_Count bytes;
    return !__builtin_mul_overflow(count, type->size, &bytes) &&
           (buffer != NULL || bytes == 0 || type->true_lb != 0);
}

MPIR_COLD int MPIR_Bad_buffer(const char *name, const void *buffer, MPI_Count count,
                              const MPIR_Datatype *datatype);

#endif
