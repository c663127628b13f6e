/* Sessions and their process sets. */
#ifndef SLUICE_MPIR_SESSION_H
#define SLUICE_MPIR_SESSION_H

#include "mpi/core/object.h"

/* Its groups keep the object alive after MPI_Session_finalize. */
struct MPIR_Session {
    MPIR_Object object;
    int thread_level;
    struct MPIR_Buffer *buffer; /* for buffered sends */
};

/* Whether that rank of this job is in the process set; false if there is no such set. */
bool MPIR_Pset_has(const char *name, int rank);

#endif
