/* Divides teams into subteams: by node, by job, or by any other key. */
#include "mpi/coll/team.h"

#include <stdlib.h>

#include "mpi/core/error.h"

typedef struct Keyed {
    uint64_t key;
    int member;
} Keyed;

static int by_key_and_member(const void *first, const void *second)
{
    const Keyed *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->member - b->member;
}

static uint64_t node_of(const Team *team, int member, const void *unused)
{
    (void)unused;
    return MPID_Peer_node(team->comm->group->peers[member]);
}

static uint64_t job_of(const Team *team, int member, const void *unused)
{
    (void)unused;
    return MPID_Peer_name(team->comm->group->peers[member]).job;
}

static bool has_one_key(const Team *team, Team_key *key_of)
{
    const uint64_t key = key_of(team, 0, NULL);
    for (int member = 1; member < team->size; member++)
        if (key_of(team, member, NULL) != key)
            return false;
    return true;
}

/* Gives each member the first member that has its key. Returns false if memory runs out. */
static bool find_leaders(const Team *team, Team_key *key_of, const void *argument, int leader_of[])
{
    Keyed *all = reallocarray(NULL, (size_t)team->size, sizeof *all);
    if (!all)
        return false;
    for (int member = 0; member < team->size; member++)
        all[member] = (Keyed){key_of(team, member, argument), member};
    qsort(all, (size_t)team->size, sizeof *all, by_key_and_member);
    for (int i = 0, first = 0; i < team->size; i++) {
        if (all[i].key != all[first].key)
            first = i;
        leader_of[all[i].member] = all[first].member;
    }
    free(all);
    return true;
}

/* Turns each member's leader in `subteam_of` into its subteam's number, and returns how many. */
static int number_subteams(const Team *team, int subteam_of[], int leader_ranks[])
{
    int count = 0;
    for (int member = 0; member < team->size; member++) {
        if (subteam_of[member] == member) {
            leader_ranks[count] = team_rank_in_comm(team, member);
            subteam_of[member] = count++;
        } else {
            subteam_of[member] = subteam_of[subteam_of[member]];
        }
    }
    return count;
}

/* A counting sort. `starts` is zero at first. */
static void sort_by_subteam(Subteams *subteams, int size, int count)
{
    for (int member = 0; member < size; member++)
        subteams->starts[subteams->subteam_of[member]]++;
    for (int subteam = 0, end = 0; subteam <= count; subteam++) {
        if (subteams->starts[subteam] > subteams->widest)
            subteams->widest = subteams->starts[subteam];
        subteams->starts[subteam] = end += subteams->starts[subteam];
    }
    subteams->are_in_order = true;
    for (int member = size - 1; member >= 0; member--) {
        const int index = --subteams->starts[subteams->subteam_of[member]];
        subteams->sorted[index] = member;
        subteams->are_in_order &= index == member;
    }
}

Subteams *team_divide(const Team *team, Team_key *key_of, const void *argument)
{
    const size_t size = (size_t)team->size;
    Subteams *subteams = calloc(1, sizeof *subteams + (5 * size + 1) * sizeof(int));
    if (!subteams)
        return NULL;
    int *leader_ranks = (int *)(subteams + 1), *own_ranks = leader_ranks + size;
    subteams->subteam_of = own_ranks + size;
    subteams->sorted = subteams->subteam_of + size;
    subteams->starts = subteams->sorted + size;
    if (!find_leaders(team, key_of, argument, subteams->subteam_of)) {
        free(subteams);
        return NULL;
    }
    const int count = number_subteams(team, subteams->subteam_of, leader_ranks);
    sort_by_subteam(subteams, team->size, count);

    const int own = subteams->subteam_of[team->rank];
    subteams->leaders =
        (Team){.comm = team->comm, .size = count, .rank = own, .ranks = leader_ranks};
    subteams->own = (Team){.comm = team->comm,
                           .size = subteam_size(subteams, own),
                           .rank = subteam_head(subteams, team->rank),
                           .ranks = own_ranks};
    for (int member = 0; member < subteams->own.size; member++)
        own_ranks[member] = team_rank_in_comm(team, subteam_member(subteams, member));
    return subteams;
}

int team_find_jobs(const Team *team, Subteams **jobs)
{
    *jobs = NULL;
    if (team->is_whole_node || has_one_key(team, job_of))
        return MPI_SUCCESS;
    *jobs = team_divide(team, job_of, NULL);
    return *jobs ? MPI_SUCCESS : MPIR_No_memory("a communicator's list of jobs");
}

int team_init(Team *team, MPIR_Comm *comm)
{
    *team = team_of_peers(comm);
    team->is_whole_node = has_one_key(team, node_of);
    if (team->is_whole_node)
        return MPI_SUCCESS;
    Subteams *nodes = team_divide(team, node_of, NULL);
    if (!nodes)
        return MPIR_No_memory("a communicator's list of nodes");
    nodes->span_nodes = nodes->own.is_whole_node = true;
    if (nodes->widest > 1)
        team->subteams = nodes;
    else
        free(nodes);
    return MPI_SUCCESS;
}

void team_destroy(Team *team)
{
    free(team->subteams);
}

int subteam_head(const Subteams *subteams, int root)
{
    if (subteams->subteam_of[root] != subteams->leaders.rank)
        return LEADER;
    int head = 0;
    while (subteam_member(subteams, head) != root)
        head++;
    return head;
}
