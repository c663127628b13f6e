/* Collectives on bytes and integers, for the other folders of src/mpi.
 *
 * They take any communicator, and mean what their MPI namesakes do: on an intercommunicator the
 * data comes from the other group, and `root` is MPI_ROOT, MPI_PROC_NULL or a remote rank.
 * They match only those of the same MPIR_current_call. If another job dies, one on an
 * intracommunicator fails on all surviving ranks or on none, so a caller may stop at the first
 * error. If a rank of this job dies, that holds only where every rank depends on every other. */
#ifndef SLUICE_MPIR_COLL_H
#define SLUICE_MPIR_COLL_H

#include "include/mpid.h"
#include "mpi/core/object.h"

int MPIR_Coll_barrier(MPIR_Comm *comm);
int MPIR_Coll_bcast(void *buffer, size_t bytes, int root, MPIR_Comm *comm);
/* `all` gets `bytes` from each rank. `mine` may be MPI_IN_PLACE on an intracommunicator. */
int MPIR_Coll_allgather(const void *mine, size_t bytes, void *all, MPIR_Comm *comm);
/* The same with `sizes[r]` bytes from rank r, put one after the other. */
int MPIR_Coll_allgatherv(const void *mine, size_t bytes, void *all, const MPI_Count sizes[],
                         MPIR_Comm *comm);
/* Replaces `values` by their MPI_MAX, MPI_MIN or MPI_SUM over the ranks. */
int MPIR_Coll_allreduce(MPI_Count values[], int count, MPI_Op op, MPIR_Comm *comm);
/* If `root` passes an error, the other ranks return one with the same class and cause. A rank that
 * passes an error returns its own. It waits for all ranks, so a dead one makes it fail on all. */
int MPIR_Comm_share_error(int error, int root, MPIR_Comm *comm);
/* If any rank of an intracommunicator passes an error, every rank returns one: its own, or the
 * class and cause of another's. */
int MPIR_Coll_agree(MPIR_Comm *comm, int error);

/* Starts MPIR_Coll_allreduce for `call`. The request is an ordinary one, owned by `comm`. Like all
 * collectives, it must be started in the same order on every rank. */
int MPIR_Coll_iallreduce(MPI_Count values[], int count, MPI_Op op, MPIR_Comm *comm,
                         MPIR_Coll_call call, MPIR_Request **request);
/* Once a nonblocking collective is done, progress calls `then` under MPID_Lock, and destroys the
 * request. */
void MPIR_Coll_then(MPIR_Request *request, void (*then)(void *argument, int error), void *argument);

/* The function for MPID_Collective_namer_set. */
const char *MPIR_Coll_name_message(uint64_t *context, int tag);

/* The counters of collectives, with their values as of this call. It needs MPID_Lock. */
enum { MPIR_COLL_COUNTERS = 3 };
const MPID_Variable *MPIR_Coll_counter(int index);

/* Says that all ranks are in MPI_Finalize, and so are done with the world model's collectives. */
void MPIR_Coll_end_world(void);
/* Call it after releasing the communicators and before MPID_Finalize. It waits until the shared
 * memory that their collectives used can be freed. */
int MPIR_Coll_end(void);

#endif
