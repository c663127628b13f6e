/* mpiexec --check. docs/checking.md says what it finds, and how.
 *
 * With MPIR_tools.check set, an entry point that has checked its arguments calls a generated
 * `checked_` function in place of the implementation. That describes the call with the functions
 * here, and then runs the implementation, or the MPIR_Check_ function that wraps it.
 *
 * MPID_Lock guards all that is in this folder, except in threads.c. */
#ifndef SLUICE_MPIR_CHECKING_H
#define SLUICE_MPIR_CHECKING_H

#include "mpi/coll/blocks.h"
#include "mpi/watch/watch.h"

/* ---- The life of the library ---- */

/* For the world model and for each session, once the device has started. */
int MPIR_Check_start(int thread_level);
/* Before and after the barrier of MPI_Finalize, which is on `all`; that is NULL if it failed. */
void MPIR_Check_finalizing(void);
void MPIR_Check_finalized(MPIR_Comm *all);
/* When the last user of the library was a session, and has ended. */
void MPIR_Check_sessions_end(void);

/* ---- Every call that the thread level restricts. These two need no lock ---- */

/* A query only asks about an object, and so cannot order this process with another. */
void MPIR_Check_enter(bool is_query);
/* Returns `error`. */
int MPIR_Check_leave(int error);

/* ---- One call ---- */

/* Takes MPID_Lock. */
MPIR_Check *MPIR_Check_begin(void);
/* Drops it, and returns `error`. If there is a request, the operation lives on with that. */
int MPIR_Check_end(MPIR_Check *operation, int error, MPIR_Request **request);

/* The call reads or writes this buffer, which is the parameter `name`. */
void MPIR_Check_buffer(MPIR_Check *operation, const char *name, const void *buffer, MPI_Count count,
                       MPIR_Datatype *type, bool writes);
/* The same for a call that does not communicate, such as MPI_Pack. */
void MPIR_Check_local_buffer(MPIR_Check *operation, const char *name, const void *buffer,
                             MPI_Count count, MPIR_Datatype *type, bool writes);
/* The call tests these requests. */
void MPIR_Check_tested(int count, MPIR_Request *const requests[]);
/* The call has given the program this object, or NULL. It needs no lock. */
void MPIR_Check_made(void *object);

/* ---- Collectives ---- */

#define MPIR_NO_ROOT INT32_MIN

/* A call such as MPI_Comm_dup, which all ranks make but which has no buffers to compare. */
void MPIR_Check_together(MPIR_Check *operation, MPIR_Comm *comm, MPIR_Coll_call call, int root,
                         bool is_nonblocking);

typedef enum MPIR_Pattern {
    MPIR_PATTERN_BARRIER,
    MPIR_PATTERN_BCAST,
    MPIR_PATTERN_GATHER,
    MPIR_PATTERN_SCATTER,
    MPIR_PATTERN_ALLGATHER,
    MPIR_PATTERN_ALLTOALL,
    MPIR_PATTERN_REDUCE,
    MPIR_PATTERN_ALLREDUCE,
    MPIR_PATTERN_REDUCE_SCATTER,
    MPIR_PATTERN_SCAN,
    MPIR_PATTERN_EXSCAN,
    MPIR_PATTERN_NEIGHBOR_ALLGATHER,
    MPIR_PATTERN_NEIGHBOR_ALLTOALL
} MPIR_Pattern;

/* A collective's arguments, as the program gave them: some may not be significant on this rank. */
typedef struct MPIR_Collective {
    MPIR_Pattern pattern;
    Blocks out, in;
    const MPIR_Op *op; /* or NULL */
    int root;          /* or MPIR_NO_ROOT */
} MPIR_Collective;

void MPIR_Check_collective(MPIR_Check *operation, MPIR_Collective call, MPIR_Comm *comm,
                           const MPIR_Form *form);

#endif
