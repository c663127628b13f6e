/* The file pointer that a file's ranks share: a counter in memory of rank 0.
 *
 * The ranks on its node map that memory, and need nobody's help. Those elsewhere ask by message,
 * which rank 0 answers whenever it makes progress. */
#ifndef SLUICE_MPIR_SHARED_POINTER_H
#define SLUICE_MPIR_SHARED_POINTER_H

#include <stdatomic.h>

#include "mpi/core/object.h"

typedef struct Shared_pointer {
    MPIR_Comm *comm;
    _Atomic MPI_Offset *counter; /* NULL on other nodes than rank 0's */
    _Atomic MPI_Offset unshared; /* the counter, if rank 0 is alone on its node */
    uint64_t key;

    bool is_serving, is_ending;
    MPID_Request message; /* a question, and then its answer */
    MPI_Offset number;    /* what the message holds */
    bool is_probing;      /* it looks for questions from `hook`, since a rank has died */
    MPID_Hook hook;
} Shared_pointer;

/* Collective. `pointer` starts zeroed and never moves. Rank 0's `position` counts. */
int MPIR_Shared_pointer_start(Shared_pointer *pointer, MPIR_Comm *comm, MPI_Offset position);
/* Call it once no rank will use the pointer again. */
void MPIR_Shared_pointer_end(Shared_pointer *pointer);

/* Both give the position that it had. Only rank 0 may swap. */
int MPIR_Shared_pointer_advance(Shared_pointer *pointer, MPI_Offset bytes, MPI_Offset *position);
MPI_Offset MPIR_Shared_pointer_swap(Shared_pointer *pointer, MPI_Offset position);

#endif
