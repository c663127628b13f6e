/* Finds out which of a communicator's ranks share a node, or a job. */
#include "mpi/coll/team.h"

#include <stdlib.h>

#include "mpi/core/error.h"

typedef struct Resident {
    uint64_t node;
    int rank;
} Resident;

static int by_node_and_rank(const void *first, const void *second)
{
    const Resident *a = first, *b = second;
    if (a->node != b->node)
        return a->node < b->node ? -1 : 1;
    return a->rank - b->rank;
}

/* Tells where a peer is: on which node, or in which job. */
typedef uint64_t Locator(int peer);

static uint64_t job_of(int peer)
{
    return MPID_Peer_name(peer).job;
}

static bool is_one_place(const MPIR_Group *group, Locator *locate)
{
    const uint64_t node = locate(group->peers[0]);
    for (int rank = 1; rank < group->size; rank++)
        if (locate(group->peers[rank]) != node)
            return false;
    return true;
}

/* Gives each rank the lowest rank of its node. */
static int find_leaders(const MPIR_Group *group, Locator *locate, int leader_of[])
{
    Resident *residents = reallocarray(NULL, (size_t)group->size, sizeof *residents);
    if (!residents)
        return MPIR_No_memory("a communicator's list of nodes");
    for (int rank = 0; rank < group->size; rank++)
        residents[rank] = (Resident){locate(group->peers[rank]), rank};
    qsort(residents, (size_t)group->size, sizeof *residents, by_node_and_rank);
    for (int i = 0, first = 0; i < group->size; i++) {
        if (residents[i].node != residents[first].node)
            first = i;
        leader_of[residents[i].rank] = residents[first].rank;
    }
    free(residents);
    return MPI_SUCCESS;
}

/* Turns each rank's leader in `node_of` into the number of its node, and returns how many. */
static int number_nodes(int node_of[], int size, int leaders[])
{
    int count = 0;
    for (int rank = 0; rank < size; rank++) {
        if (node_of[rank] == rank) {
            leaders[count] = rank;
            node_of[rank] = count++;
        } else {
            node_of[rank] = node_of[node_of[rank]];
        }
    }
    return count;
}

/* A counting sort. `starts` is zero at first. */
static void sort_by_node(Nodes *nodes, int size, int count)
{
    for (int rank = 0; rank < size; rank++)
        nodes->starts[nodes->node_of[rank]]++;
    for (int node = 0, end = 0; node <= count; node++) {
        if (nodes->starts[node] > nodes->widest)
            nodes->widest = nodes->starts[node];
        nodes->starts[node] = end += nodes->starts[node];
    }
    nodes->in_rank_order = true;
    for (int rank = size - 1; rank >= 0; rank--) {
        const int place = --nodes->starts[nodes->node_of[rank]];
        nodes->by_node[place] = rank;
        nodes->in_rank_order &= place == rank;
    }
}

static int divide(const Team *team, Locator *locate, Nodes **parts)
{
    const size_t size = (size_t)team->size;
    Nodes *nodes = calloc(1, sizeof *nodes + (4 * size + 1) * sizeof(int));
    if (!nodes)
        return MPIR_No_memory("a communicator's list of nodes");
    int *leaders = nodes->storage;
    nodes->node_of = leaders + size;
    nodes->by_node = nodes->node_of + size;
    nodes->starts = nodes->by_node + size;

    const int error = find_leaders(team->comm->group, locate, nodes->node_of);
    if (error) {
        free(nodes);
        return error;
    }
    const int count = number_nodes(nodes->node_of, team->size, leaders);
    sort_by_node(nodes, team->size, count);

    const int own = nodes->node_of[team->rank];
    nodes->leaders = (Team){.comm = team->comm, .size = count, .rank = own, .ranks = leaders};
    nodes->own = (Team){.comm = team->comm,
                        .size = nodes_width(nodes, own),
                        .ranks = &nodes->by_node[nodes->starts[own]]};
    nodes->own.rank = team_find(&nodes->own, team->rank);
    *parts = nodes;
    return MPI_SUCCESS;
}

static int divide_into_nodes(Team *team)
{
    TRY(divide(team, MPID_Peer_node, &team->nodes));
    team->nodes->own.shares_memory = true;
    if (team->nodes->widest == 1) {
        free(team->nodes);
        team->nodes = NULL;
    }
    return MPI_SUCCESS;
}

int team_find_jobs(const Team *team, Nodes **jobs)
{
    *jobs = NULL;
    const bool is_one_job = team->shares_memory || is_one_place(team->comm->group, job_of);
    return is_one_job ? MPI_SUCCESS : divide(team, job_of, jobs);
}

int team_init(Team *team, MPIR_Comm *comm)
{
    *team = team_of_peers(comm);
    team->shares_memory = is_one_place(comm->group, MPID_Peer_node);
    return team->shares_memory ? MPI_SUCCESS : divide_into_nodes(team);
}

void team_destroy(Team *team)
{
    free(team->nodes);
}

int team_find(const Team *team, int rank_in_comm)
{
    if (!team->ranks)
        return rank_in_comm;
    for (int member = 0; member < team->size; member++)
        if (team->ranks[member] == rank_in_comm)
            return member;
    return NOBODY;
}
