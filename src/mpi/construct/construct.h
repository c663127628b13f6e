/* What the constructors of communicators share.
 *
 * Each finds the groups, has one member issue a context id and tell it to the others, and calls
 * MPIR_Comm_new and MPIR_Comm_place. A rank that is done may send at once: the device keeps such
 * messages. Each rank hears from all others, so a dead rank or one in another call makes all of
 * them fail; dup.c has the one exception. */
#ifndef SLUICE_MPIR_COMM_CONSTRUCT_H
#define SLUICE_MPIR_COMM_CONSTRUCT_H

#include "mpi/comm/comm.h"
#include "mpi/core/error.h"

/* Collective: MPI_Comm_dup without attributes, hints or topology, and MPI_Comm_split. The caller
 * has the only reference, to release or to give to the program. */
int MPIR_Comm_clone(MPIR_Comm *comm, MPIR_Comm **clone);
int MPIR_Comm_partition(MPIR_Comm *comm, int64_t color, int key, MPIR_Comm **part);

/* The same for communicators that stay on endpoint 0, since only the library uses them, under the
 * whole lock. */
int MPIR_Comm_clone_unplaced(MPIR_Comm *comm, MPIR_Comm **clone);
int MPIR_Comm_partition_unplaced(MPIR_Comm *comm, int64_t color, int key, MPIR_Comm **part);

/* From now on, the context ids that this process issues name endpoints other than 0. */
void MPIR_Comm_enable_endpoints(void);
extern bool MPIR_issues_endpoints;
/* Collective: moves a new communicator, which may be NULL, to the endpoint that its id names. After
 * a failure it is released, and NULL. */
int MPIR_Comm_place(MPIR_Comm **comm);
/* The same for MPI_Comm_idup, which cannot wait. Across nodes the parent's endpoint serves. Within
 * a node, a rank that cannot open the endpoint fails alone. The caller keeps its reference. */
int MPIR_Comm_place_at_once(MPIR_Comm *duplicate, int parent_endpoint);

/* How far apart the ranks of both groups are. Each of them gets the same answer. */
typedef enum MPIR_Spread { MPIR_ONE_NODE, MPIR_SEVERAL_NODES, MPIR_SEVERAL_JOBS } MPIR_Spread;
MPIR_Spread MPIR_Comm_spread(const MPIR_Comm *comm);

/* Ends a constructor: applies the hints in `info`, which may be NULL, and passes *comm, which may
 * be NULL too, to the program. After a failure it is released. */
int MPIR_Comm_give(MPIR_Comm **comm, MPIR_Info *info);

/* Takes part in a split without joining anyone, so that no rank waits for this one, and returns
 * `error`. */
int MPIR_Comm_refuse_part(MPIR_Comm *comm, int error);
/* Fails unless all the group's members are in the communicator's own group. */
int MPIR_Comm_check_subgroup(MPIR_Comm *comm, const MPIR_Group *group);

/* How the leaders of two groups talk before there is a communicator between them. Both call
 * `exchange` at the same step, and each knows how many bytes the other sends. */
typedef struct MPIR_Link MPIR_Link;
struct MPIR_Link {
    int (*exchange)(MPIR_Link *link, const void *out, size_t out_bytes, void *in, size_t in_bytes);
};

/* Collective over two intracommunicators: joins them into an intercommunicator, and introduces
 * processes of different jobs to each other. Only the leader uses `link`. */
int MPIR_Comm_bridge(MPIR_Comm *comm, int leader, MPIR_Link *link, MPIR_Comm **intercomm);
/* The same over messages with `tag` between the leader and rank `partner` of `channel`. */
int MPIR_Comm_bridge_by_messages(MPIR_Comm *comm, int leader, MPID_Comm *channel, int partner,
                                 int tag, MPIR_Comm **intercomm);

#endif
