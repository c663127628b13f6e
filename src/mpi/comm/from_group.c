/* Communicators that only their own members make, with none around them to talk on.
 *
 * The members meet in a context that each computes: a digest of the call's tag and of their names.
 * It carries only the new communicator's real context id, and so can serve again. */
#include <string.h>

#include "generated/comm.h"
#include "mpi/comm/construct.h"
#include "mpi/errhan/errhan.h"
#include "util/hash.h"

enum { MEETING_TAG = 0 };

static uint64_t hash_group(uint64_t digest, const MPIR_Group *group)
{
    for (int rank = 0; rank < group->size; rank++) {
        const MPID_Name name = MPID_Peer_name(group->peers[rank]);
        digest = hash_number(hash_number(digest, name.job), name.rank);
    }
    return digest;
}

/* A binomial tree from rank 0. The collectives would keep state in a context that is used again. */
static int spread(uint64_t *context, MPID_Comm *meeting)
{
    const MPID_Data data = {context, sizeof *context, NULL};
    const int rank = meeting->rank, size = meeting->remote_size;
    int64_t step = 1;
    while (step < size && !(rank & step))
        step *= 2;
    MPID_Status status;
    if (rank > 0)
        TRY(MPID_Recv(&data, (int)(rank - step), MEETING_TAG, meeting, &status));
    for (step /= 2; step > 0; step /= 2)
        if (rank + step < size)
            TRY(MPID_Send(&data, (int)(rank + step), MEETING_TAG, meeting));
    return MPI_SUCCESS;
}

/* The result is NULL for a process outside the group. */
static int meet(MPIR_Group *group, uint64_t tag_digest, MPIR_Errhandler *errhandler,
                MPIR_Comm **comm)
{
    *comm = NULL;
    if (group->rank == MPI_UNDEFINED)
        return MPI_SUCCESS;
    MPID_Comm meeting;
    MPID_Comm_init(&meeting, hash_group(tag_digest, group), group->rank, group->size, group->peers);
    uint64_t context = group->rank == 0 ? MPID_Context_new() : 0;
    const int error = spread(&context, &meeting);
    MPID_Comm_destroy(&meeting);
    return error ? error : MPIR_Comm_new(context, group, NULL, errhandler, comm);
}

int MPIR_Comm_create_group(MPIR_Comm *comm, MPIR_Group *group, int tag, MPIR_Comm **result)
{
    TRY(MPIR_Comm_check_subgroup(comm, group));
    const uint64_t digest = hash_number(hash_number(HASH_START, comm->device.context), tag);
    TRY(meet(group, digest, comm->object.errhandler, result));
    return MPIR_Comm_give(result, NULL);
}

/* ---- Without any communicator ---- */

static int check_tag_and_handler(const char *tag, const MPIR_Errhandler *errhandler)
{
    if (strlen(tag) > MPI_MAX_STRINGTAG_LEN)
        return MPIR_Error(MPI_ERR_ARG, "stringtag has %zu characters, but at most %d fit",
                          strlen(tag), MPI_MAX_STRINGTAG_LEN);
    return MPIR_Errhandler_check(errhandler, MPIR_KIND_COMM);
}

int MPIR_Comm_create_from_group(MPIR_Group *group, const char *tag, MPIR_Info *info,
                                MPIR_Errhandler *errhandler, MPIR_Comm **comm)
{
    TRY(check_tag_and_handler(tag, errhandler));
    TRY(meet(group, hash_string(HASH_START, tag), errhandler, comm));
    return MPIR_Comm_give(comm, info);
}

typedef struct side {
    MPIR_Group *group;
    int leader;
} side;

static int check_sides(side ours, side theirs)
{
    if (ours.group->rank == MPI_UNDEFINED)
        return MPIR_Error(MPI_ERR_GROUP, "this process is not in local_group");
    if (ours.leader < 0 || ours.leader >= ours.group->size)
        return MPIR_Bad_rank(MPI_ERR_RANK, "local_leader", ours.leader, ours.group->size);
    if (theirs.leader < 0 || theirs.leader >= theirs.group->size)
        return MPIR_Bad_rank(MPI_ERR_RANK, "remote_leader", theirs.leader, theirs.group->size);
    return MPI_SUCCESS;
}

int MPIR_Intercomm_create_from_groups(MPIR_Group *local_group, int local_leader,
                                      MPIR_Group *remote_group, int remote_leader, const char *tag,
                                      MPIR_Info *info, MPIR_Errhandler *errhandler,
                                      MPIR_Comm **intercomm)
{
    const side ours = {local_group, local_leader}, theirs = {remote_group, remote_leader};
    TRY(check_tag_and_handler(tag, errhandler));
    *intercomm = NULL;
    if (ours.group->size == 0 || theirs.group->size == 0)
        return MPI_SUCCESS;
    TRY(check_sides(ours, theirs));

    const uint64_t digest = hash_string(hash_string(HASH_START, tag), "two groups");
    MPIR_Comm *local;
    TRY(meet(ours.group, digest, errhandler, &local));
    /* Each leader is rank 0 to the other, in a context that does not depend on who computes it. */
    MPID_Comm leaders;
    MPID_Comm_init(&leaders, hash_group(digest, ours.group) + hash_group(digest, theirs.group), 0,
                   1, &theirs.group->peers[theirs.leader]);
    const int error =
        MPIR_Comm_bridge_by_messages(local, ours.leader, &leaders, 0, MEETING_TAG, intercomm);
    MPID_Comm_destroy(&leaders);
    MPIR_Release(local);
    return error ? error : MPIR_Comm_give(intercomm, info);
}
