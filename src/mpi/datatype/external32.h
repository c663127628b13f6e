/* The standard's portable representation: big-endian, with sizes of its own. */
#ifndef SLUICE_MPIR_EXTERNAL32_H
#define SLUICE_MPIR_EXTERNAL32_H

#include "mpi/datatype/datatype.h"

/* Convert `count` elements, which take `count * type->external_size` bytes at `external`. */
int MPIR_External32_encode(const void *buffer, MPI_Count count, const MPIR_Datatype *type,
                           void *external);
int MPIR_External32_decode(void *buffer, MPI_Count count, const MPIR_Datatype *type,
                           const void *external);

#endif
