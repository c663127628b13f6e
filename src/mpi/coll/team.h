/* Teams: the ranks that an algorithm runs over. They are its members, numbered from 0.
 *
 * A communicator's group is one. A team that spans nodes has a subteam for each node. The first
 * member of a subteam leads it, and the leaders are a team too:
 *
 *     members of the team     0 1 2 | 3 | 4 5
 *     of each subteam         0 1 2 | 0 | 0 1
 *     of the leaders' team    0     | 1 | 2
 *
 * The team of a node with many ranks is divided in the same way, and so may its leaders' team be:
 * see levels.h. */
#ifndef SLUICE_COLL_TEAM_H
#define SLUICE_COLL_TEAM_H

#include "mpi/comm/comm.h"

enum { NOBODY = -1, LEADER = 0 };

typedef struct Team {
    MPIR_Comm *comm;
    int size;
    int rank;           /* this process's number; NOBODY in an intercommunicator's remote group */
    const int *ranks;   /* each member's rank in `comm`; NULL if that is its own number */
    bool is_whole_node; /* the members are all of the communicator's ranks on this node */

    /* It has at most one of these. */
    struct Arena *arena;
    struct Subteams *subteams;
} Team;

typedef struct Subteams {
    Team own;
    Team leaders;      /* its `rank` is the number of `own`, also in members that do not lead */
    bool span_nodes;   /* each subteam is on another node */
    bool are_in_order; /* each subteam's members are consecutive */
    int widest;        /* the most members that a subteam has */
    int *subteam_of;   /* by member */
    int *sorted;       /* all members, subteam after subteam */
    int *starts;       /* the index in `sorted` of each subteam, and then the end of the last */
} Subteams;

/* Makes the team of an intracommunicator's ranks. */
int team_init(Team *team, MPIR_Comm *comm);
void team_destroy(Team *team);

/* Gives members the same key if they belong together. */
typedef uint64_t Team_key(const Team *team, int member, const void *argument);
/* Makes a subteam for each key. Returns NULL if memory runs out; the caller frees it. */
Subteams *team_divide(const Team *team, Team_key *key_of, const void *argument);
/* Makes a subteam for each job, or gives NULL if there is just one. The caller frees it. */
int team_find_jobs(const Team *team, Subteams **jobs);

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

/* The member that is `distance` further on, either way, with the last next to the first. */
static inline int team_neighbour(const Team *team, int distance)
{
    const int64_t rank = (int64_t)team->rank + distance;
    return rank < 0 ? rank + team->size : rank >= team->size ? rank - team->size : rank;
}

static inline bool team_spans_nodes(const Team *team)
{
    return team->subteams && team->subteams->span_nodes;
}

static inline bool is_leader(const Subteams *subteams)
{
    return subteams->own.rank == LEADER;
}

static inline int subteam_size(const Subteams *subteams, int subteam)
{
    return subteams->starts[subteam + 1] - subteams->starts[subteam];
}

/* The number in the whole team of a member of this process's subteam. */
static inline int subteam_member(const Subteams *subteams, int own_member)
{
    return subteams->sorted[subteams->starts[subteams->leaders.rank] + own_member];
}

/* The member of this process's subteam that acts for it in a collective with a root: the root if
 * it is there, and otherwise the leader. */
int subteam_head(const Subteams *subteams, int root);

#endif
