/* Communicators that only their own members make, with none around them to talk on.
 *
 * The members meet in a context that each computes: a digest of the call's tag and of their names.
 * It can serve again, because every message of a meeting is received, and in order. */
#include <string.h>

#include "generated/comm.h"
#include "mpi/construct/construct.h"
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

static uint64_t context_from(uint64_t digest, int place_in_run)
{
    return digest * MPID_CONTEXT_RUN + (uint64_t)place_in_run;
}

static int open_meeting(MPIR_Group *group, uint64_t tag_digest, MPIR_Errhandler *errhandler,
                        MPIR_Comm **meeting)
{
    const uint64_t context = context_from(hash_group(tag_digest, group), MPIR_CONTEXT_OWN);
    return MPIR_Comm_new(context, group, NULL, errhandler, meeting);
}

/* The result is NULL for a process outside the group. */
static int meet(MPIR_Group *group, uint64_t tag_digest, MPIR_Errhandler *errhandler,
                MPIR_Comm **comm)
{
    *comm = NULL;
    if (group->rank == MPI_UNDEFINED)
        return MPI_SUCCESS;
    MPIR_Comm *meeting;
    TRY(open_meeting(group, tag_digest, errhandler, &meeting));
    const int error = MPIR_Comm_clone(meeting, comm);
    MPIR_Release(meeting);
    return error;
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
    TRY(open_meeting(ours.group, digest, errhandler, &local));
    /* Each leader is rank 0 to the other, in a context that does not depend on who computes it. */
    MPID_Comm leaders;
    const uint64_t both = hash_group(digest, ours.group) + hash_group(digest, theirs.group);
    MPID_Comm_init(&leaders, context_from(both, MPIR_CONTEXT_CONSTRUCTION), 0, 1,
                   &theirs.group->peers[theirs.leader]);
    const int error =
        MPIR_Comm_bridge_by_messages(local, ours.leader, &leaders, 0, MEETING_TAG, intercomm);
    MPID_Comm_destroy(&leaders);
    MPIR_Release(local);
    return error ? error : MPIR_Comm_give(intercomm, info);
}
