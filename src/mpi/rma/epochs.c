/* Active-target epochs: fences, and post, start, complete and wait. */
#include <stdlib.h>
#include <string.h>

#include "generated/group.h"
#include "generated/rma.h"
#include "mpi/coll/coll.h"
#include "mpi/rma/transfer.h"

int MPIR_Check_assertion(int assertion)
{
    const int modes = MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE |
                      MPI_MODE_NOSUCCEED;
    if (assertion & ~modes)
        return MPIR_Bad_value(MPI_ERR_ASSERT, "assert", -1, assertion,
                              "must be 0 or a combination of the MPI_MODE_NO constants");
    return MPI_SUCCESS;
}

static int still_open(const char *call)
{
    return MPIR_Error(MPI_ERR_RMA_SYNC, "the epoch that %s began is still open", call);
}

static int check_no_fence_epoch(const MPIR_Win *win)
{
    if (win->epoch != MPIR_EPOCH_FENCE)
        return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_RMA_SYNC, "the epoch that MPI_Win_fence began is still open: its "
                                        "accesses need another fence");
}

int MPIR_Win_check_no_epoch(const MPIR_Win *win)
{
    switch (win->epoch) {
    case MPIR_EPOCH_START:
        return still_open("MPI_Win_start");
    case MPIR_EPOCH_LOCK:
        return still_open("MPI_Win_lock");
    case MPIR_EPOCH_LOCK_ALL:
        return still_open("MPI_Win_lock_all");
    default:
        return check_no_fence_epoch(win);
    }
}

int MPIR_Win_check_not_posted(const MPIR_Win *win)
{
    return win->is_posted ? still_open("MPI_Win_post") : MPI_SUCCESS;
}

int MPIR_Win_check_idle(const MPIR_Win *win)
{
    TRY(MPIR_Win_check_not_posted(win));
    return MPIR_Win_check_no_epoch(win);
}

int MPIR_Win_fence(int assertion, MPIR_Win *win)
{
    TRY(MPIR_Check_assertion(assertion));
    if (win->epoch != MPIR_EPOCH_FENCE)
        TRY(MPIR_Win_check_idle(win));
    const int error = MPIR_Flush_all_targets(win, MPIR_AT_TARGET);
    win->epoch = assertion & MPI_MODE_NOSUCCEED ? MPIR_EPOCH_NONE : MPIR_EPOCH_AFTER_FENCE;
    return MPIR_First_error(error, MPIR_Coll_barrier(win->comm));
}

/* ---- Post, start, complete and wait: each tells the other side by a message ---- */

static int translate(MPIR_Group *group, MPIR_Win *win, int *members, int *ranks)
{
    for (int i = 0; i < group->size; i++)
        members[i] = i;
    TRY(MPIR_Group_translate_ranks(group, group->size, members, win->comm->group, ranks));
    for (int i = 0; i < group->size; i++)
        if (ranks[i] == MPI_UNDEFINED)
            return MPIR_Error(MPI_ERR_GROUP, "rank %d of the group is not in the window's", i);
    return MPI_SUCCESS;
}

/* Gives the window's ranks for the members of the group. The caller frees them. */
static int ranks_of(MPIR_Group *group, MPIR_Win *win, int **result)
{
    int *ranks = calloc(2 * (size_t)group->size + 1, sizeof *ranks);
    if (!ranks)
        return MPIR_No_memory("an epoch");
    const int error = translate(group, win, ranks + group->size, ranks);
    if (error)
        free(ranks);
    else
        *result = ranks;
    return error;
}

/* A signal has one byte, or none to say that the sender's call has failed. */
static int send_signal(MPIR_Win *win, int rank, MPIR_Window_tag tag, bool has_succeeded,
                       MPIR_Pending *pending)
{
    MPIR_Transfer *signal = MPIR_Transfer_new(win, rank, has_succeeded);
    if (!signal)
        return MPIR_No_memory("an epoch");
    memset(signal->bytes, 0, signal->size);
    signal->pending = pending;
    MPIR_Transfer_send(signal, NULL, tag);
    return MPI_SUCCESS;
}

static int start_has_failed(int origin)
{
    return MPIR_Error(MPI_ERR_PROC_ABORTED,
                      "MPI_Win_start has failed on rank %d, which has lost one of its targets",
                      origin);
}

static int expose_to(MPIR_Win *win, int origin, int assertion)
{
    MPIR_Transfer *completion = MPIR_Transfer_new(win, origin, 1);
    if (!completion)
        return MPIR_No_memory("an epoch");
    completion->pending = &win->completions;
    completion->refusal = start_has_failed;
    MPIR_Transfer_receive(completion, NULL, MPIR_TAG_COMPLETE);
    if (assertion & MPI_MODE_NOCHECK)
        return MPI_SUCCESS;
    return send_signal(win, origin, MPIR_TAG_POST, true, &win->completions);
}

int MPIR_Win_post(MPIR_Group *group, int assertion, MPIR_Win *win)
{
    TRY(MPIR_Check_assertion(assertion));
    TRY(MPIR_Win_check_not_posted(win));
    TRY(check_no_fence_epoch(win));
    /* A window cannot be locked and exposed at once. */
    if (MPIR_Win_self(win)->permit >= MPIR_PERMIT_UNCHECKED)
        return MPIR_Win_check_no_epoch(win);
    int *origins;
    TRY(ranks_of(group, win, &origins));
    win->is_posted = true;
    int error = MPI_SUCCESS;
    for (int i = 0; i < group->size; i++)
        error = MPIR_First_error(error, expose_to(win, origins[i], assertion));
    free(origins);
    return error;
}

static int end_access_epoch(MPIR_Win *win, bool has_succeeded)
{
    int error = MPI_SUCCESS;
    for (int i = 0; i < win->started_count; i++) {
        const int rank = win->started_ranks[i];
        MPIR_Target *target = &win->targets[rank];
        target->permit = MPIR_PERMIT_NONE;
        error = MPIR_First_error(error, MPIR_Win_death_of(win, rank));
        error = MPIR_First_error(
            error, send_signal(win, rank, MPIR_TAG_COMPLETE, has_succeeded, &target->pending));
    }
    error = MPIR_First_error(
        error, MPIR_Flush_targets(win, win->started_ranks, win->started_count, MPIR_AT_ORIGIN));
    free(win->started_ranks);
    win->epoch = MPIR_EPOCH_NONE;
    return error;
}

static int await_post(MPIR_Win *win, int rank, int assertion)
{
    char signal = 0;
    const MPID_Data data = MPID_Data_host(&signal, 1);
    MPID_Status status;
    if (!(assertion & MPI_MODE_NOCHECK))
        TRY(MPID_Recv(&data, rank, MPIR_TAG_POST, &win->comm->device, &status));
    win->targets[rank].permit = MPIR_PERMIT_STARTED;
    return MPIR_Win_death_of(win, rank);
}

/* A start that fails opens no epoch, and tells the targets that live, or they would wait for it. */
int MPIR_Win_start(MPIR_Group *group, int assertion, MPIR_Win *win)
{
    TRY(MPIR_Check_assertion(assertion));
    TRY(MPIR_Win_check_no_epoch(win));
    TRY(ranks_of(group, win, &win->started_ranks));
    win->started_count = group->size;
    win->epoch = MPIR_EPOCH_START;
    int error = MPI_SUCCESS;
    for (int i = 0; i < win->started_count; i++)
        error = MPIR_First_error(error, await_post(win, win->started_ranks[i], assertion));
    if (error)
        (void)end_access_epoch(win, false);
    return error;
}

int MPIR_Win_complete(MPIR_Win *win)
{
    if (win->epoch != MPIR_EPOCH_START)
        return MPIR_Error(MPI_ERR_RMA_SYNC, "MPI_Win_start has begun no epoch");
    const int error =
        MPIR_Flush_targets(win, win->started_ranks, win->started_count, MPIR_AT_TARGET);
    return MPIR_First_error(error, end_access_epoch(win, true));
}

static int check_posted(const MPIR_Win *win)
{
    return win->is_posted ? MPI_SUCCESS
                          : MPIR_Error(MPI_ERR_RMA_SYNC, "MPI_Win_post has begun no epoch");
}

int MPIR_Win_wait(MPIR_Win *win)
{
    TRY(check_posted(win));
    const int error = MPIR_Win_await(win, &win->completions);
    win->is_posted = false;
    return error;
}

int MPIR_Win_test(MPIR_Win *win, int *flag)
{
    TRY(check_posted(win));
    MPID_Progress_for(NULL, NULL);
    *flag = win->completions.count == 0;
    return *flag ? MPIR_Win_wait(win) : MPI_SUCCESS;
}
