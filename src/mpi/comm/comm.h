/* Communicators. */
#ifndef SLUICE_MPIR_COMM_H
#define SLUICE_MPIR_COMM_H

#include "mpi/datatype/datatype.h"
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

    MPIR_Info *hints;           /* NULL while all have their defaults */
    char *name;                 /* NULL if it has none */
    bool has_only_host_buffers; /* by mpi_assert_memory_alloc_kinds */

    /* Ids that its ranks have agreed on for their next duplicates. */
    int spare_count;
    MPI_Count spare_contexts[MPIR_SPARE_CONTEXTS];

    struct {
        uint64_t agreements[MPIR_PERSISTENT + 1]; /* how many collective calls of each form */
        bool is_of_one_job;                       /* false until that has been asked */
    } checked;                                    /* for --check */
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

/* Makes one without any message. It takes references of its own to the groups and the handler;
 * `remote_group` and `errhandler` may be NULL. The caller has the only reference to the result. */
int MPIR_Comm_new(uint64_t context, MPIR_Group *group, MPIR_Group *remote_group,
                  MPIR_Errhandler *errhandler, MPIR_Comm **comm);

/* Takes the predefined attributes from the device, once it has started. */
void MPIR_Attr_start(void);

/* Run the attributes' copy callbacks for a duplicate, and their delete callbacks. */
int MPIR_Attr_copy_comm(MPIR_Comm *comm, MPIR_Comm *duplicate);
int MPIR_Attr_clear_comm(MPIR_Comm *comm);

/* True on one side of an intercommunicator and false on the other, for breaking ties. */
bool MPIR_Comm_is_first_side(const MPIR_Comm *comm);

static inline bool MPIR_Comm_is_inter(const MPIR_Comm *comm)
{
    return comm->remote_group != NULL;
}

/* Whether the device has to ask the driver about the buffers of calls on the communicator. */
static inline bool MPIR_Comm_may_get_gpu_buffers(const MPIR_Comm *comm)
{
    return UNLIKELY(MPID_Gpu_may_be_in_use()) && !comm->has_only_host_buffers;
}

/* MPIR_Data, for such a buffer. */
static inline MPID_Data MPIR_Comm_data(const MPIR_Comm *comm, const void *buffer, MPI_Count count,
                                       const MPIR_Datatype *type)
{
    return MPIR_Data_in(MPIR_Comm_may_get_gpu_buffers(comm), buffer, count, type);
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

/* This rank's part in a collective with a root. A leaf has a block for or from the root: on an
 * intracommunicator that is every rank, the root too. An active rank is the root or a leaf. */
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
