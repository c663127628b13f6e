/* Communicators and their context ids.
 *
 * A job's ranks take turns at the runs of ids that follow its random base, which is the world's.
 * So no two are equal inside a job, and those of two jobs only by a chance of 2^-62 a pair. Even
 * among a million ranks, each has 2^42 runs to issue. */
#include "mpid/comm.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "mpid/memory/registry.h"
#include "mpid/peer.h"

/* An id that is more runs than this from the base is most likely of another job. */
#define LABELLED_RUNS (UINT64_C(1) << 48)

uint64_t MPID_Context_new(void)
{
    static uint64_t issued;
    const uint64_t run = issued++ * (uint64_t)MPIR_Process.size + (uint64_t)MPIR_Process.rank;
    return MPIR_Process.world_context + MPID_CONTEXT_RUN * (run + 1);
}

/* The rank that issued the id, and how many it had issued before. */
void comm_label(uint64_t context, char *text, size_t size)
{
    const uint64_t run = (context - MPIR_Process.world_context) / MPID_CONTEXT_RUN - 1;
    const uint64_t ranks = (uint64_t)MPIR_Process.size;
    if (run < LABELLED_RUNS)
        snprintf(text, size, "%" PRIu64 ".%" PRIu64, run % ranks, run / ranks);
    else
        snprintf(text, size, "%" PRIx64, context / MPID_CONTEXT_RUN);
}

void MPID_Comm_init(MPID_Comm *comm, uint64_t context, int rank, int remote_size, const int *peers)
{
    *comm =
        (MPID_Comm){.context = context, .rank = rank, .remote_size = remote_size, .peers = peers};
}

MPID_Comm_state *comm_state(const MPID_Comm *comm)
{
    if (comm->state)
        return comm->state;
    MPID_Comm_state *state = calloc(1, sizeof *state + shm_set_size());
    for (int rank = 0; state && rank < comm->remote_size; rank++) {
        state->has_network_peer |= peer_route(comm->peers[rank]) == ROUTE_NETWORK;
        shm_set_add(state->neighbours, comm->peers[rank]);
    }
    return ((MPID_Comm *)comm)->state = state;
}

void MPID_Comm_destroy(MPID_Comm *comm)
{
    if (!comm->state)
        return;
    registry_forget(comm);
    free(comm->state);
    comm->state = NULL;
}
