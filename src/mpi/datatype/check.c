#include "mpi/datatype/check.h"

int MPIR_Bad_buffer(const char *name, const void *buffer, MPI_Count count,
                    const MPIR_Datatype *datatype)
{
    MPI_Count bytes;
    if (__builtin_mul_overflow(count, datatype->size, &bytes))
        return MPIR_Error(MPI_ERR_COUNT, "%s (%p) cannot hold %lld elements of %lld bytes", name,
                          buffer, (long long)count, (long long)datatype->size);
    return MPIR_Error(MPI_ERR_BUFFER, "%s is NULL, but must hold %lld bytes", name,
                      (long long)bytes);
}
