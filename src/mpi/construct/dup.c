/* Duplicates. */
#include <stdlib.h>

#include "generated/comm.h"
#include "include/mpid.h"
#include "mpi/coll/coll.h"
#include "mpi/construct/construct.h"
#include "mpi/request/request.h"

/* Rank 0 of each group proposes a context id. An allreduce to which the others add 0 spreads it,
 * since a broadcast would not notice a dead rank. An intercommunicator takes two allreduces: one
 * inside the group for its own proposal, and one across for the other's. The smaller id wins. */
typedef struct proposals {
    int count;
    MPIR_Comm *comms[2];
    MPI_Count contexts[2];
} proposals;

static proposals propose(MPIR_Comm *comm)
{
    const MPI_Count own = comm->device.rank == 0 ? (MPI_Count)MPID_Context_new() : 0;
    if (MPIR_Comm_is_inter(comm))
        return (proposals){2, {comm->local, comm}, {own, own}};
    return (proposals){1, {comm}, {own}};
}

static uint64_t winner_of(const proposals *all)
{
    const bool is_theirs = all->count == 2 && all->contexts[1] < all->contexts[0];
    return (uint64_t)all->contexts[is_theirs];
}

static int new_like(MPIR_Comm *comm, uint64_t context, MPIR_Comm **result)
{
    return MPIR_Comm_new(context, comm->group, comm->remote_group, comm->object.errhandler, result);
}

/* Only such a communicator keeps a stock of ids. A duplicate from the stock cannot notice a dead
 * rank, but within one job the launcher normally ends all ranks then. */
static bool is_within_node_and_job(const MPIR_Comm *comm)
{
    return !MPIR_Comm_is_inter(comm) && MPIR_Comm_spread(comm) == MPIR_ONE_NODE;
}

/* An id names the endpoint that is least used when it is issued, which a stock would defeat. So
 * such an issuer brings just one, and the zeros after it tell the others. */
static int refill_stock(MPIR_Comm *comm)
{
    const int issued = comm->device.rank != 0 ? 0 : MPIR_issues_endpoints ? 1 : MPIR_SPARE_CONTEXTS;
    for (int i = 0; i < MPIR_SPARE_CONTEXTS; i++)
        comm->spare_contexts[i] = i < issued ? (MPI_Count)MPID_Context_new() : 0;
    TRY(MPIR_Coll_allreduce(comm->spare_contexts, MPIR_SPARE_CONTEXTS, MPI_SUM, comm));
    comm->spare_count = comm->spare_contexts[1] == 0 ? 1 : MPIR_SPARE_CONTEXTS;
    return MPI_SUCCESS;
}

/* One sum brings the ids for several duplicates: all ranks duplicate in the same order, and take
 * the same id from their stock. A duplicate that sends nothing still counts as a collective, so a
 * rank that has left it out cannot match the others' next. */
static int clone_from_stock(MPIR_Comm *comm, MPIR_Comm **clone)
{
    if (comm->spare_count > 0)
        comm->collectives[MPIR_BLOCKING]++;
    else
        TRY(refill_stock(comm));
    TRY(new_like(comm, (uint64_t)comm->spare_contexts[--comm->spare_count], clone));
    return MPIR_Comm_place(clone);
}

int MPIR_Comm_clone_unplaced(MPIR_Comm *comm, MPIR_Comm **clone)
{
    proposals all = propose(comm);
    int error = MPI_SUCCESS;
    /* The other group waits for the second, however the first has ended. */
    for (int i = 0; i < all.count; i++) {
        const int outcome = MPIR_Coll_allreduce(&all.contexts[i], 1, MPI_SUM, all.comms[i]);
        error = error ? error : outcome;
    }
    return error ? error : new_like(comm, winner_of(&all), clone);
}

int MPIR_Comm_clone(MPIR_Comm *comm, MPIR_Comm **clone)
{
    TRY(MPIR_Comm_clone_unplaced(comm, clone));
    return MPIR_Comm_place(clone);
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
    const bool uses_stock = comm->spare_count > 0 || is_within_node_and_job(comm);
    TRY(uses_stock ? clone_from_stock(comm, duplicate) : MPIR_Comm_clone(comm, duplicate));
    return inherit(comm, info, *duplicate);
}

int MPIR_Comm_dup(MPIR_Comm *comm, MPIR_Comm **duplicate)
{
    return MPIR_Comm_dup_with_info(comm, NULL, duplicate);
}

/* ---- The nonblocking form ----
 * The program gets the duplicate at once, and progress fills in its context id and endpoint. */

typedef struct pending_dup {
    MPIR_Request *request; /* the program's; NULL if the call failed after a sum began */
    MPIR_Comm *clone;      /* a reference */
    int parent_endpoint;
    proposals all;
    int summed; /* how many of the sums are done */
    int error;
    MPIR_Request *sums[2];
} pending_dup;

static void explain_dup(const MPIR_Request *request)
{
    const pending_dup *dup = request->state;
    for (int i = dup->summed; i < dup->all.count; i++)
        MPID_Explain_request(&dup->sums[i]->device);
}

static const MPIR_Request_sort dup_sort = {.explain = explain_dup, .must_complete = true};

static void finish_dup(pending_dup *dup)
{
    const uint64_t context = dup->error ? MPID_Context_new() : winner_of(&dup->all);
    dup->clone->device.context = context;
    if (dup->clone->local)
        dup->clone->local->device.context = context + MPIR_CONTEXT_LOCAL;
    if (dup->request) {
        if (!dup->error)
            dup->error = MPIR_Comm_place_at_once(dup->clone, dup->parent_endpoint);
        dup->request->device.status.error = dup->error;
        MPID_Request_complete(&dup->request->device);
    }
    MPIR_Release(dup->clone);
    free(dup);
}

static void after_sum(void *argument, int error);

static void await_next_sum(pending_dup *dup)
{
    if (dup->summed < dup->all.count && dup->sums[dup->summed])
        MPIR_Coll_then(dup->sums[dup->summed], after_sum, dup);
    else
        finish_dup(dup);
}

static void after_sum(void *argument, int error)
{
    pending_dup *dup = argument;
    dup->error = dup->error ? dup->error : error;
    dup->summed++;
    await_next_sum(dup);
}

/* Whatever the outcome, progress then sees to the sums that have started, and frees the state.
 * `request` is completed only after success. */
static int start_cloning(MPIR_Comm *comm, MPIR_Comm *clone, MPIR_Request *request)
{
    pending_dup *dup = malloc(sizeof *dup);
    if (!dup)
        return MPIR_No_memory("a duplicate");
    *dup = (pending_dup){.clone = MPIR_Retain(clone),
                         .parent_endpoint = comm->device.endpoint,
                         .all = propose(comm)};
    int error = MPI_SUCCESS;
    for (int i = 0; i < dup->all.count && !error; i++)
        error = MPIR_Coll_iallreduce(&dup->all.contexts[i], 1, MPI_SUM, dup->all.comms[i],
                                     MPIR_current_call, &dup->sums[i]);
    if (!error) {
        dup->request = request;
        request->state = dup;
        MPID_Request_begin(&request->device);
    }
    await_next_sum(dup);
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
