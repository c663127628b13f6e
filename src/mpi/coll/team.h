/* Teams: the ranks that an algorithm runs over, numbered from 0.
 *
 * A communicator's group is one. If it spans nodes, so are the ranks of each node, and the nodes'
 * leaders, which are their lowest ranks:
 *
 *     ranks of the communicator    0 1 2 | 3 | 4 5
 *     each node's team             0 1 2 | 0 | 0 1
 *     the leaders' team            0     | 1 | 2
 */
#ifndef SLUICE_COLL_TEAM_H
#define SLUICE_COLL_TEAM_H

#include "mpi/comm/comm.h"

enum { NOBODY = -1, LEADER = 0 };

typedef struct Team {
    MPIR_Comm *comm;
    int size;
    int rank;            /* this process's; NOBODY in an intercommunicator's remote group */
    const int *ranks;    /* each member's rank in `comm`; NULL if that is its own number */
    bool shares_memory;  /* the members are all of the communicator's ranks on this node */
    struct Nodes *nodes; /* NULL unless they are on several nodes, and some share one */
} Team;

typedef struct Nodes {
    Team own;
    Team leaders;       /* its `rank` is the number of this node, also in those who do not lead */
    bool in_rank_order; /* each node's ranks are consecutive */
    int widest;         /* the most ranks that a node has */
    int *node_of;       /* by rank */
    int *by_node;       /* all ranks, node after node */
    int *starts;        /* where each node starts in `by_node`, and then where the last one ends */
    int storage[];
} Nodes;

/* Makes the team of an intracommunicator's ranks. */
int team_init(Team *team, MPIR_Comm *comm);
void team_destroy(Team *team);
/* Divides that team as if each job were a node, or gives NULL if it is of one. The caller frees it.
 */
int team_find_jobs(const Team *team, Nodes **jobs);

/* The number of the member that has this rank in the communicator, or NOBODY. */
int team_find(const Team *team, int rank_in_comm);

static inline int team_rank_in_comm(const Team *team, int member)
{
    return team->ranks ? team->ranks[member] : member;
}

/* The ranks that a communicator addresses, with no regard to nodes. */
static inline Team team_of_peers(MPIR_Comm *comm)
{
    const int rank = MPIR_Comm_is_inter(comm) ? NOBODY : comm->device.rank;
    return (Team){.comm = comm, .size = MPIR_Comm_peers(comm), .rank = rank};
}

/* The member that is `distance` further round the ring, either way. */
static inline int team_neighbour(const Team *team, int distance)
{
    const int64_t rank = (int64_t)team->rank + distance;
    return rank < 0 ? rank + team->size : rank >= team->size ? rank - team->size : rank;
}

static inline bool nodes_is_leader(const Nodes *nodes)
{
    return nodes->own.rank == LEADER;
}

/* Who speaks for this node in a collective with a root: the root if it is here, else the leader. */
static inline int nodes_head(const Nodes *nodes, int root)
{
    return nodes->node_of[root] == nodes->leaders.rank ? team_find(&nodes->own, root) : LEADER;
}

static inline int nodes_width(const Nodes *nodes, int node)
{
    return nodes->starts[node + 1] - nodes->starts[node];
}

#endif
