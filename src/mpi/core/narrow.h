/* A count as the calls without `_c` give it. */
#ifndef SLUICE_MPIR_NARROW_H
#define SLUICE_MPIR_NARROW_H

#include "mpi/core/object.h"

static inline int MPIR_Narrow(MPI_Count value)
{
    return value == (int)value ? (int)value : MPI_UNDEFINED;
}

#endif
