/* Communicators and their context ids.
 *
 * Ids come in runs of MPID_CONTEXT_RUN, which are counted from the job's random base, the world's
 * id. A run's number is made of how many its issuer has issued before, an endpoint, and the
 * issuer's rank. So no two are equal inside a job, and those of two jobs only by a chance of 2^-62
 * a pair. Even among a million ranks, each has 2^36 runs to issue. */
#include "mpid/core/comm.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "mpid/core/peer.h"
#include "mpid/core/settings.h"

/* An id that is more runs than this from the base is most likely of another job. */
#define LABELLED_RUNS (UINT64_C(1) << 48)
/* Threads that outnumber their CPUs also do better without a common lock. */
enum { FEWEST_ENDPOINTS = 8 };

static int endpoints_to_use = 1;

void MPID_Endpoints_enable(void)
{
    cpu_set_t allowed;
    const size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    const size_t suited = size_min(size_max(cpus + 1, FEWEST_ENDPOINTS), MPID_MOST_ENDPOINTS);
    endpoints_to_use = settings.endpoints > 0 ? settings.endpoints : (int)suited;
}

/* Endpoint 0 has the world besides those that are counted. */
static int comms_of(int number)
{
    return endpoints[number].comm_count + (number == 0);
}

/* Equals take turns, since several threads may each be making a communicator. */
static int least_used_endpoint(void)
{
    static int last_chosen;
    int best = (last_chosen + 1) % endpoints_to_use;
    for (int step = 2; step <= endpoints_to_use; step++) {
        const int other = (last_chosen + step) % endpoints_to_use;
        best = comms_of(other) < comms_of(best) ? other : best;
    }
    return last_chosen = best;
}

uint64_t MPID_Context_new(void)
{
    static uint64_t issued;
    const uint64_t own = issued++ * MPID_MOST_ENDPOINTS + (uint64_t)least_used_endpoint();
    const uint64_t run = own * (uint64_t)MPIR_Process.size + (uint64_t)MPIR_Process.rank;
    return MPIR_Process.world_context + MPID_CONTEXT_RUN * (run + 1);
}

static uint64_t run_of(uint64_t context)
{
    return (context - MPIR_Process.world_context) / MPID_CONTEXT_RUN - 1;
}

int MPID_Context_endpoint(uint64_t context)
{
    if (context - MPIR_Process.world_context < MPID_CONTEXT_RUN)
        return 0;
    return (int)(run_of(context) / (uint64_t)MPIR_Process.size % MPID_MOST_ENDPOINTS);
}

/* The rank that issued the id, and how many it had issued before. */
void comm_label(uint64_t context, char *text, size_t size)
{
    const uint64_t run = run_of(context), ranks = (uint64_t)MPIR_Process.size;
    if (run < LABELLED_RUNS)
        snprintf(text, size, "%" PRIu64 ".%" PRIu64, run % ranks,
                 run / ranks / MPID_MOST_ENDPOINTS);
    else
        snprintf(text, size, "%" PRIx64, context / MPID_CONTEXT_RUN);
}

void MPID_Comm_init(MPID_Comm *comm, uint64_t context, int rank, int remote_size, const int *peers)
{
    *comm =
        (MPID_Comm){.context = context, .rank = rank, .remote_size = remote_size, .peers = peers};
}

static bool has_network_peer(const MPID_Comm *comm)
{
    for (int rank = 0; rank < comm->remote_size; rank++)
        if (peer_route(comm->peers[rank]) == ROUTE_NETWORK)
            return true;
    return false;
}

MPID_Comm_state *comm_state(const MPID_Comm *comm)
{
    if (comm->state)
        return comm->state;
    MPID_Comm_state *state = malloc(sizeof *state);
    if (state)
        *state = (MPID_Comm_state){.has_network_peer = has_network_peer(comm)};
    return ((MPID_Comm *)comm)->state = state;
}
