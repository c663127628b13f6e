/* Splitting and merging: every rank casts a ballot, all see all ballots, and each works out its
 * own new communicator. A ballot has a fresh context id, which counts if its rank comes first. */
#include <stdlib.h>

#include "generated/comm.h"
#include "mpi/coll/coll.h"
#include "mpi/construct/construct.h"

typedef struct ballot {
    uint64_t context;
    int64_t color;
    int key;
    int rank;
} ballot;

/* The ballots of one of a communicator's groups. */
typedef struct tally {
    const MPIR_Group *group;
    ballot *ballots;
    int count;
} tally;

/* On an intracommunicator `theirs` is empty. The caller frees `ours->ballots`, which has both. */
static int vote(MPIR_Comm *comm, int64_t color, int key, tally *ours, tally *theirs)
{
    const int remote_size = MPIR_Comm_is_inter(comm) ? comm->remote_group->size : 0;
    ballot *all = calloc(comm->group->size + remote_size, sizeof *all);
    if (!all)
        return MPIR_No_memory("the colors and keys");
    *ours = (tally){comm->group, all, comm->group->size};
    *theirs = (tally){comm->remote_group, all + ours->count, remote_size};

    const ballot mine = {MPID_Context_new(), color, key, comm->device.rank};
    int error = MPIR_Coll_allgather(&mine, sizeof mine, all, comm->local ? comm->local : comm);
    if (MPIR_Comm_is_inter(comm)) {
        /* The other group waits for this one, however the first has ended. */
        const int outcome = MPIR_Coll_allgather(&mine, sizeof mine, theirs->ballots, comm);
        error = error ? error : outcome;
    }
    if (error)
        free(all);
    return error;
}

static int by_key_then_rank(const void *left, const void *right)
{
    const ballot *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

/* Leaves the ballots of one color, in the order of their new ranks. */
static void keep_color(tally *votes, int64_t color)
{
    int kept = 0;
    for (int i = 0; i < votes->count; i++)
        if (votes->ballots[i].color == color)
            votes->ballots[kept++] = votes->ballots[i];
    votes->count = kept;
    qsort(votes->ballots, kept, sizeof(ballot), by_key_then_rank);
}

static void add_voters(MPIR_Group *group, const tally *votes)
{
    for (int i = 0; i < votes->count; i++)
        MPIR_Group_add(group, votes->group->peers[votes->ballots[i].rank]);
}

static MPIR_Group *group_of(const tally *votes)
{
    MPIR_Group *group = MPIR_Group_new(votes->count, votes->group->session);
    if (group)
        add_voters(group, votes);
    return group;
}

static int make_part(MPIR_Comm *comm, const tally *ours, const tally *theirs, MPIR_Comm **part)
{
    const bool is_inter = MPIR_Comm_is_inter(comm);
    const tally *first = !is_inter || MPIR_Comm_is_first_side(comm) ? ours : theirs;
    MPIR_Group *group = group_of(ours), *remote_group = is_inter ? group_of(theirs) : NULL;
    const int error = !group || (is_inter && !remote_group)
                          ? MPIR_No_memory("a group")
                          : MPIR_Comm_new(first->ballots[0].context, group, remote_group,
                                          comm->object.errhandler, part);
    MPIR_Release(group);
    MPIR_Release(remote_group);
    return error;
}

int MPIR_Comm_partition_unplaced(MPIR_Comm *comm, int64_t color, int key, MPIR_Comm **part)
{
    tally ours, theirs;
    TRY(vote(comm, color, key, &ours, &theirs));
    keep_color(&ours, color);
    keep_color(&theirs, color);
    const bool is_left_out =
        color == MPI_UNDEFINED || (MPIR_Comm_is_inter(comm) && theirs.count == 0);
    *part = NULL;
    const int error = is_left_out ? MPI_SUCCESS : make_part(comm, &ours, &theirs, part);
    free(ours.ballots);
    return error;
}

int MPIR_Comm_partition(MPIR_Comm *comm, int64_t color, int key, MPIR_Comm **part)
{
    TRY(MPIR_Comm_partition_unplaced(comm, color, key, part));
    return MPIR_Comm_place(part);
}

int MPIR_Comm_refuse_part(MPIR_Comm *comm, int error)
{
    MPIR_Comm *none;
    TRY(MPIR_Comm_partition_unplaced(comm, MPI_UNDEFINED, 0, &none));
    return error;
}

int MPIR_Comm_split(MPIR_Comm *comm, int color, int key, MPIR_Comm **part)
{
    if (color < 0 && color != MPI_UNDEFINED)
        return MPIR_Comm_refuse_part(comm, MPIR_Bad_value(MPI_ERR_ARG, "color", -1, color,
                                                          "must be MPI_UNDEFINED or from 0"));
    TRY(MPIR_Comm_partition(comm, color, key, part));
    return MPIR_Comm_give(part, NULL);
}

int MPIR_Comm_check_subgroup(MPIR_Comm *comm, const MPIR_Group *group)
{
    int common;
    TRY(MPIR_Group_count_common(group, comm->group, &common));
    if (common < group->size)
        return MPIR_Error(MPI_ERR_GROUP, "%d of the %d members of group are not in comm",
                          group->size - common, group->size);
    return MPI_SUCCESS;
}

/* On an intracommunicator ranks may pass different, disjoint groups: the first member is the color.
 */
int MPIR_Comm_create(MPIR_Comm *comm, MPIR_Group *group, MPIR_Comm **part)
{
    const int error = MPIR_Comm_check_subgroup(comm, group);
    if (error)
        return MPIR_Comm_refuse_part(comm, error);
    int color = MPI_UNDEFINED;
    if (group->rank != MPI_UNDEFINED)
        color = MPIR_Comm_is_inter(comm) ? 0 : MPIR_Group_rank_of(comm->group, group->peers[0]);
    TRY(MPIR_Comm_partition(comm, color, group->rank, part));
    return MPIR_Comm_give(part, NULL);
}

int MPIR_Intercomm_merge(MPIR_Comm *comm, int high, MPIR_Comm **merged)
{
    tally ours, theirs;
    TRY(vote(comm, high != 0, 0, &ours, &theirs));
    const int64_t our_height = ours.ballots[0].color, their_height = theirs.ballots[0].color;
    const bool are_we_low =
        our_height != their_height ? our_height < their_height : MPIR_Comm_is_first_side(comm);
    const tally *lower = are_we_low ? &ours : &theirs, *upper = are_we_low ? &theirs : &ours;
    const uint64_t context = lower->ballots[0].context;

    MPIR_Group *group = MPIR_Group_new(ours.count + theirs.count, comm->group->session);
    if (group) {
        add_voters(group, lower);
        add_voters(group, upper);
    }
    free(ours.ballots);
    if (!group)
        return MPIR_No_memory("a group");
    const int error = MPIR_Comm_new(context, group, NULL, comm->object.errhandler, merged);
    MPIR_Release(group);
    TRY(error ? error : MPIR_Comm_place(merged));
    return MPIR_Comm_give(merged, NULL);
}
