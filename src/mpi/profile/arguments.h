/* What the `watched_` functions tell the profile about a call that has succeeded. They pass the
 * program's handles and hold no lock. maint/generator/profiling.py chooses what a call tells. */
#ifndef SLUICE_MPIR_ARGUMENTS_H
#define SLUICE_MPIR_ARGUMENTS_H

#include "mpi/core/object.h"
#include "mpi/profile/timing.h"

static inline bool MPIR_Profile_is_wanted(void)
{
    return MPIR_tools.profile || MPIR_tools.trace;
}

/* These give 0 for a handle that another thread has freed meanwhile. */
uint64_t MPIR_Profile_size(MPI_Count count, MPI_Datatype datatype);
/* One count for each neighbour that `comm` sends to; or for each of its peers, or members. */
typedef enum MPIR_Blocks { MPIR_OF_OUTDEGREE, MPIR_OF_PEERS, MPIR_OF_MEMBERS } MPIR_Blocks;
int MPIR_Profile_blocks(MPI_Comm comm, MPIR_Blocks blocks);

/* `dest` is MPI_PROC_NULL unless the call sends a message. The second is for a persistent request,
 * which does the same when it is started. */
void MPIR_Profile_moved(uint64_t bytes, int dest, int tag, MPI_Comm comm);
void MPIR_Profile_prepared(MPI_Request request, uint64_t bytes, int dest, int tag, MPI_Comm comm);
void MPIR_Profile_started(int count, const MPI_Request requests[]);

/* `status` must not be the ignored one, which the first of these replaces by `spare` in a trace. */
MPI_Status *MPIR_Profile_status(MPI_Status *status, MPI_Status *spare);
void MPIR_Profile_received(MPI_Comm comm, const MPI_Status *status);
/* Has the receive of a request, or of a message, noted when a wait or a test completes it. */
void MPIR_Profile_follow(MPIR_Kind kind, intptr_t handle);
/* The function for MPIR_Request_observer. */
void MPIR_Profile_concluded(const MPIR_Request *request);

#endif
