/* Duplicates. One broadcast brings the context ids for several, so most need no message: all ranks
 * duplicate in the same order, and take the same id from their stock. */
#include <stdlib.h>

#include "generated/comm.h"
#include "mpi/attr/attr.h"
#include "mpi/coll/coll.h"
#include "mpi/comm/construct.h"
#include "mpi/request/request.h"
#include "util/list.h"

/* The broadcasts that carry context ids from rank 0 to the ranks of `comm`. On an
 * intercommunicator they start at the first side, and go to the other side and to its own. */
typedef struct route {
    bool issues;
    int count;
    MPIR_Comm *comms[2];
    int roots[2];
} route;

static route route_of(MPIR_Comm *comm)
{
    const bool leads = comm->device.rank == 0;
    if (!MPIR_Comm_is_inter(comm))
        return (route){leads, 1, {comm}, {0}};
    if (!MPIR_Comm_is_first_side(comm))
        return (route){false, 1, {comm}, {0}};
    return (route){leads, 2, {comm, comm->local}, {leads ? MPI_ROOT : MPI_PROC_NULL, 0}};
}

static int new_like(MPIR_Comm *comm, uint64_t context, MPIR_Comm **result)
{
    return MPIR_Comm_new(context, comm->group, comm->remote_group, comm->object.errhandler, result);
}

static int restock(MPIR_Comm *comm)
{
    const route way = route_of(comm);
    uint64_t *contexts = comm->spare_contexts;
    for (int i = 0; way.issues && i < MPIR_SPARE_CONTEXTS; i++)
        contexts[i] = MPID_Context_new();
    for (int i = 0; i < way.count; i++)
        TRY(MPIR_Coll_bcast(contexts, sizeof comm->spare_contexts, way.roots[i], way.comms[i]));
    comm->spare_count = MPIR_SPARE_CONTEXTS;
    return MPI_SUCCESS;
}

int MPIR_Comm_clone(MPIR_Comm *comm, MPIR_Comm **clone)
{
    if (comm->spare_count == 0)
        TRY(restock(comm));
    return new_like(comm, comm->spare_contexts[--comm->spare_count], clone);
}

/* Makes a clone the program's duplicate, or else releases it. Hints are not inherited. */
static int inherit(MPIR_Comm *comm, MPIR_Info *info, MPIR_Comm *clone)
{
    clone->topology = MPIR_Retain(comm->topology);
    int error = info ? MPIR_Comm_set_info(clone, info) : MPI_SUCCESS;
    if (!error)
        error = MPIR_Attr_copy_comm(comm, clone);
    if (error)
        MPIR_Release(clone);
    else
        MPIR_Give(clone);
    return error;
}

int MPIR_Comm_dup_with_info(MPIR_Comm *comm, MPIR_Info *info, MPIR_Comm **duplicate)
{
    TRY(MPIR_Comm_clone(comm, duplicate));
    return inherit(comm, info, *duplicate);
}

int MPIR_Comm_dup(MPIR_Comm *comm, MPIR_Comm **duplicate)
{
    return MPIR_Comm_dup_with_info(comm, NULL, duplicate);
}

/* ---- The nonblocking form ----
 * The program gets the duplicate at once, and progress fills in its context id when a broadcast of
 * its own has brought one. */

typedef struct pending_dup {
    MPID_Hook hook;
    MPIR_Request *request; /* the program's; NULL if the call failed after the broadcasts began */
    MPIR_Comm *clone;      /* a reference */
    uint64_t context;
    int count;
    MPIR_Request *broadcasts[2];
} pending_dup;

static const MPIR_Request_sort dup_sort = {.must_complete = true};

static bool finish_when_told(MPID_Hook *hook)
{
    pending_dup *dup = CONTAINER_OF(hook, pending_dup, hook);
    for (int i = 0; i < dup->count; i++)
        if (!dup->broadcasts[i]->device.done)
            return false;
    int error = MPI_SUCCESS;
    for (int i = 0; i < dup->count; i++) {
        if (!error)
            error = dup->broadcasts[i]->device.status.error;
        MPIR_Request_destroy(dup->broadcasts[i]);
    }
    dup->clone->device.context = dup->context;
    if (dup->clone->local)
        dup->clone->local->device.context = dup->context + MPIR_CONTEXT_LOCAL;
    if (dup->request) {
        dup->request->device.status.error = error;
        MPID_Request_complete(&dup->request->device);
    }
    MPID_Hook_remove(hook);
    MPIR_Release(dup->clone);
    free(dup);
    return true;
}

/* Whatever the outcome, progress then sees to the broadcasts that have started, and frees the
 * state. `request` is completed only after success. */
static int start_cloning(MPIR_Comm *comm, MPIR_Comm *clone, MPIR_Request *request)
{
    pending_dup *dup = malloc(sizeof *dup);
    if (!dup)
        return MPIR_No_memory("a duplicate");
    const route way = route_of(comm);
    *dup = (pending_dup){.hook.run = finish_when_told,
                         .clone = MPIR_Retain(clone),
                         .context = way.issues ? MPID_Context_new() : 0};
    int error = MPI_SUCCESS;
    for (int i = 0; i < way.count && !error; i++) {
        error = MPIR_Coll_ibcast(&dup->context, sizeof dup->context, way.roots[i], way.comms[i],
                                 &dup->broadcasts[i]);
        dup->count += !error;
    }
    if (!error) {
        dup->request = request;
        MPID_Request_begin(&request->device);
    }
    MPID_Hook_add(&dup->hook);
    return error;
}

int MPIR_Comm_idup_with_info(MPIR_Comm *comm, MPIR_Info *info, MPIR_Comm **duplicate,
                             MPIR_Request **request)
{
    TRY(new_like(comm, 0, duplicate));
    TRY(inherit(comm, info, *duplicate));
    *request = MPIR_Request_new(&dup_sort, comm);
    const int error =
        *request ? start_cloning(comm, *duplicate, *request) : MPIR_No_memory("a request");
    if (error) {
        if (*request)
            MPIR_Request_destroy(*request);
        MPIR_Comm_free(duplicate);
    }
    return error;
}

int MPIR_Comm_idup(MPIR_Comm *comm, MPIR_Comm **duplicate, MPIR_Request **request)
{
    return MPIR_Comm_idup_with_info(comm, NULL, duplicate, request);
}
