/* Giving a new communicator the endpoint that its context id names, in the three steps of
 * mpid_endpoint.h. The id's issuer has chosen, so all ranks agree whatever their thread levels. */
#include <stdlib.h>

#include "mpi/coll/coll.h"
#include "mpi/construct/construct.h"

bool MPIR_issues_endpoints;

void MPIR_Comm_enable_endpoints(void)
{
    MPID_Endpoints_enable();
    MPIR_issues_endpoints = true;
}

static MPIR_Spread spread_of(const MPIR_Group *group, MPIR_Spread spread)
{
    const uint64_t node = MPID_Peer_node(MPIR_Process.rank);
    for (int rank = 0; group && rank < group->size && spread != MPIR_SEVERAL_JOBS; rank++)
        if (group->peers[rank] >= MPIR_Process.size)
            spread = MPIR_SEVERAL_JOBS;
        else if (MPID_Peer_node(group->peers[rank]) != node)
            spread = MPIR_SEVERAL_NODES;
    return spread;
}

MPIR_Spread MPIR_Comm_spread(const MPIR_Comm *comm)
{
    return spread_of(comm->remote_group, spread_of(comm->group, MPIR_ONE_NODE));
}

static void move(MPIR_Comm *comm, int endpoint)
{
    MPID_Comm_move(&comm->device, endpoint);
    if (comm->local)
        MPID_Comm_move(&comm->local->device, endpoint);
}

/* For ranks that need no addresses. The others do not learn of a failure. */
static int place_alone(MPIR_Comm *comm, int endpoint)
{
    bool unused;
    TRY(MPID_Endpoint_open(endpoint, &comm->device, &unused));
    if (comm->local)
        TRY(MPID_Endpoint_open(endpoint, &comm->local->device, &unused));
    move(comm, endpoint);
    return MPI_SUCCESS;
}

/* ---- Opening an endpoint together ---- */

/* An intracommunicator of all ranks of both groups, on endpoint 0. The new communicator itself must
 * run no collective before it moves. */
static int convene(MPIR_Comm *comm, MPIR_Comm **all)
{
    const uint64_t context = comm->device.context + MPIR_CONTEXT_CONSTRUCTION;
    if (!MPIR_Comm_is_inter(comm))
        return MPIR_Comm_new(context, comm->group, NULL, NULL, all);
    const bool is_first = MPIR_Comm_is_first_side(comm);
    const MPIR_Group *sides[] = {is_first ? comm->group : comm->remote_group,
                                 is_first ? comm->remote_group : comm->group};
    MPIR_Group *both = MPIR_Group_new(sides[0]->size + sides[1]->size, comm->group->session);
    if (!both)
        return MPIR_No_memory("a group");
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        for (int rank = 0; rank < sides[side]->size; rank++)
            MPIR_Group_add(both, sides[side]->peers[rank]);
    const int error = MPIR_Comm_new(context, both, NULL, NULL, all);
    MPIR_Release(both);
    return error;
}

/* `lengths` and `addresses` have room for those of all ranks. */
static int learn_addresses(MPIR_Comm *all, int endpoint, MPI_Count lengths[], char *addresses,
                           bool *has_failed)
{
    const void *address;
    size_t length;
    MPID_Endpoint_address(endpoint, &address, &length);
    TRY(MPIR_Coll_allgather(&(MPI_Count){(MPI_Count)length}, sizeof *lengths, lengths, all));
    TRY(MPIR_Coll_allgatherv(address, length, addresses, lengths, all));
    MPI_Count failures = 0;
    for (int rank = 0; rank < all->group->size && failures == 0; addresses += lengths[rank++])
        failures = MPID_Endpoint_add_address(endpoint, all->group->peers[rank], addresses,
                                             (size_t)lengths[rank]) != MPID_SUCCESS;
    TRY(MPIR_Coll_allreduce(&failures, 1, MPI_SUM, all));
    *has_failed = failures > 0;
    return MPI_SUCCESS;
}

static int exchange_addresses(MPIR_Comm *all, int endpoint, size_t bytes, bool *has_failed)
{
    MPI_Count *lengths = malloc(all->group->size * sizeof *lengths + bytes);
    int error = MPIR_Coll_agree(all, lengths ? MPI_SUCCESS : MPIR_No_memory("the addresses"));
    if (!error && lengths)
        error = learn_addresses(all, endpoint, lengths, (char *)(lengths + all->group->size),
                                has_failed);
    free(lengths);
    return error;
}

/* If any rank cannot open the endpoint, that is no error: all learn it and stay on endpoint 0. */
static int open_together(MPIR_Comm *all, int endpoint, bool *has_failed)
{
    bool lacks_addresses = false;
    const void *address;
    size_t length = 0;
    *has_failed = MPID_Endpoint_open(endpoint, &all->device, &lacks_addresses) != MPID_SUCCESS;
    if (!*has_failed)
        MPID_Endpoint_address(endpoint, &address, &length);
    enum { FAILURES, LACKING, BYTES };
    MPI_Count sums[] = {*has_failed, lacks_addresses, (MPI_Count)length};
    TRY(MPIR_Coll_allreduce(sums, COUNT_OF(sums), MPI_SUM, all));
    *has_failed = sums[FAILURES] > 0;
    if (*has_failed || sums[LACKING] == 0)
        return MPI_SUCCESS;
    return exchange_addresses(all, endpoint, (size_t)sums[BYTES], has_failed);
}

static int place_together(MPIR_Comm *comm, int endpoint)
{
    MPIR_Comm *all;
    TRY(convene(comm, &all));
    bool has_failed;
    const int error = open_together(all, endpoint, &has_failed);
    MPIR_Release(all);
    if (!error && !has_failed)
        move(comm, endpoint);
    return error;
}

/* ---- For the constructors ---- */

int MPIR_Comm_place(MPIR_Comm **comm)
{
    const int endpoint = *comm ? MPID_Context_endpoint((*comm)->device.context) : 0;
    if (endpoint == 0 || MPIR_Comm_spread(*comm) == MPIR_SEVERAL_JOBS)
        return MPI_SUCCESS;
    const bool has_one_rank = !MPIR_Comm_is_inter(*comm) && (*comm)->group->size == 1;
    const int error = (has_one_rank ? place_alone : place_together)(*comm, endpoint);
    if (error) {
        MPIR_Release(*comm);
        *comm = NULL;
    }
    return error;
}

int MPIR_Comm_place_at_once(MPIR_Comm *duplicate, int parent_endpoint)
{
    const int endpoint = MPID_Context_endpoint(duplicate->device.context);
    if (endpoint != 0 && MPIR_Comm_spread(duplicate) == MPIR_ONE_NODE)
        return place_alone(duplicate, endpoint);
    if (parent_endpoint != 0)
        move(duplicate, parent_endpoint);
    return MPI_SUCCESS;
}
