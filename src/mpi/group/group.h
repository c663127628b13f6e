/* Groups: ordered sets of the device's peers. They never change once made. */
#ifndef SLUICE_MPIR_GROUP_H
#define SLUICE_MPIR_GROUP_H

#include "mpi/core/object.h"

struct MPIR_Group {
    MPIR_Object object;
    int size;
    int rank; /* this process's, or MPI_UNDEFINED */
    int *peers;
};

#endif
