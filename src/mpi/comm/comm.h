/* Communicators. */
#ifndef SLUICE_MPIR_COMM_H
#define SLUICE_MPIR_COMM_H

#include "mpi/group/group.h"

enum { MPIR_SPARE_CONTEXTS = 16 };

struct MPIR_Comm {
    MPIR_Object object;
    MPID_Comm device;
    MPIR_Group *group;
    MPIR_Group *remote_group; /* NULL in an intracommunicator */
    MPIR_Comm *local;         /* an intercommunicator's own group, for its collectives */
    uint64_t collectives[MPIR_PERSISTENT + 1]; /* how many of each form: the same on every rank */
    int freed_requests; /* how many the program has freed, and are still under way */

    /* Parts that other chapters attach: NULL or a reference, released with the communicator. */
    struct MPIR_Coll_state *coll;
    struct MPIR_Topology *topology;      /* a duplicate shares it */
    struct MPIR_Buffer *buffer;          /* for buffered sends */
    struct MPIR_Buffer **session_buffer; /* where its session keeps one; NULL in the world model */

    MPIR_Info *hints; /* NULL while all have their defaults */
    char *name;       /* NULL if it has none */

    /* Ids that its ranks have agreed on for their next duplicates. */
    int spare_count;
    MPI_Count spare_contexts[MPIR_SPARE_CONTEXTS];
};

/* The uses of a communicator's run of context ids. */
enum {
    MPIR_CONTEXT_OWN,
    MPIR_CONTEXT_LOCAL,        /* an intercommunicator's `local`; see also coll/context.h */
    MPIR_CONTEXT_CONSTRUCTION, /* leaders that make an intercommunicator, and MPI_Finalize */
    MPIR_CONTEXT_PARTITIONED
};

/* MPI_COMM_WORLD and MPI_COMM_SELF. They have handles only between init and finalize. */
extern MPIR_Comm MPIR_world, MPIR_self;
int MPIR_Comm_start_predefined(void);
void MPIR_Comm_end_predefined(void);

/* What MPI_Comm_get_parent gives: NULL if the job was not spawned, or once it is freed. */
extern MPIR_Comm *MPIR_parent;

/* Collective: MPI_Comm_dup without attributes, hints or topology, and MPI_Comm_split. The caller
 * has the only reference, to release or to give to the program. */
int MPIR_Comm_clone(MPIR_Comm *comm, MPIR_Comm **clone);
int MPIR_Comm_partition(MPIR_Comm *comm, int64_t color, int key, MPIR_Comm **part);

/* Collective: if `error` at `root` is one, returns it there and its like on every other rank.
 * It waits for all ranks, so that a dead one makes it fail on all. */
int MPIR_Comm_share_error(int error, int root, MPIR_Comm *comm);

static inline bool MPIR_Comm_is_inter(const MPIR_Comm *comm)
{
    return comm->remote_group != NULL;
}

/* How many ranks it addresses, and how many its own group has. */
static inline int MPIR_Comm_peers(const MPIR_Comm *comm)
{
    return comm->device.remote_size;
}

static inline int MPIR_Comm_members(const MPIR_Comm *comm)
{
    return comm->group->size;
}

/* This rank's part in a rooted collective: the root, one that exchanges data with it, or either. */
static inline bool MPIR_Is_root(const MPIR_Comm *comm, int root)
{
    return root == (MPIR_Comm_is_inter(comm) ? MPI_ROOT : comm->device.rank);
}

static inline bool MPIR_Is_leaf(const MPIR_Comm *comm, int root)
{
    return !MPIR_Comm_is_inter(comm) || (root != MPI_ROOT && root != MPI_PROC_NULL);
}

static inline bool MPIR_Is_active(const MPIR_Comm *comm, int root)
{
    return MPIR_Is_root(comm, root) || MPIR_Is_leaf(comm, root);
}

#endif
