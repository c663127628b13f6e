/* Active-target epochs: fences, and post, start, complete and wait. */
#include <stdlib.h>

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
        return MPI_SUCCESS;
    }
}

int MPIR_Win_check_idle(const MPIR_Win *win)
{
    return win->is_posted ? still_open("MPI_Win_post") : MPIR_Win_check_no_epoch(win);
}

int MPIR_Win_fence(int assertion, MPIR_Win *win)
{
    TRY(MPIR_Check_assertion(assertion));
    TRY(MPIR_Win_check_idle(win));
    const int error = MPIR_Win_settle_all(win, MPIR_AT_TARGET);
    win->epoch = assertion & MPI_MODE_NOSUCCEED ? MPIR_EPOCH_NONE : MPIR_EPOCH_FENCE;
    return MPIR_First_error(error, MPIR_Coll_barrier(win->comm));
}

/* ---- Post, start, complete and wait: each tells the other side by an empty message ---- */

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

static int send_signal(MPIR_Win *win, int rank, MPIR_Window_tag tag)
{
    MPIR_Transfer *signal = MPIR_Transfer_new(win, rank, 0);
    if (!signal)
        return MPIR_No_memory("an epoch");
    signal->pending = &win->targets[rank].pending;
    MPIR_Transfer_send(signal, NULL, tag);
    return MPI_SUCCESS;
}

static int admit(MPIR_Win *win, int origin, int assertion)
{
    MPIR_Transfer *completion = MPIR_Transfer_new(win, origin, 0);
    if (!completion)
        return MPIR_No_memory("an epoch");
    completion->pending = &win->completions;
    MPIR_Transfer_receive(completion, NULL, MPIR_TAG_COMPLETE);
    return assertion & MPI_MODE_NOCHECK ? MPI_SUCCESS : send_signal(win, origin, MPIR_TAG_POST);
}

int MPIR_Win_post(MPIR_Group *group, int assertion, MPIR_Win *win)
{
    TRY(MPIR_Check_assertion(assertion));
    if (win->is_posted)
        return still_open("MPI_Win_post");
    int *origins;
    TRY(ranks_of(group, win, &origins));
    win->is_posted = true;
    int error = MPI_SUCCESS;
    for (int i = 0; i < group->size; i++)
        error = MPIR_First_error(error, admit(win, origins[i], assertion));
    free(origins);
    return error;
}

int MPIR_Win_start(MPIR_Group *group, int assertion, MPIR_Win *win)
{
    TRY(MPIR_Check_assertion(assertion));
    TRY(MPIR_Win_check_no_epoch(win));
    TRY(ranks_of(group, win, &win->started_ranks));
    win->started_count = group->size;
    win->epoch = MPIR_EPOCH_START;
    for (int i = 0; i < win->started_count; i++) {
        const int rank = win->started_ranks[i];
        MPID_Status status;
        if (!(assertion & MPI_MODE_NOCHECK))
            TRY(MPID_Recv(&(MPID_Data){0}, rank, MPIR_TAG_POST, &win->comm->device, &status));
        win->targets[rank].permit = MPIR_PERMIT_STARTED;
    }
    return MPI_SUCCESS;
}

int MPIR_Win_complete(MPIR_Win *win)
{
    if (win->epoch != MPIR_EPOCH_START)
        return MPIR_Error(MPI_ERR_RMA_SYNC, "MPI_Win_start has begun no epoch");
    int error = MPIR_Win_settle_all(win, MPIR_AT_TARGET);
    for (int i = 0; i < win->started_count; i++) {
        win->targets[win->started_ranks[i]].permit = MPIR_PERMIT_NONE;
        error = MPIR_First_error(error, send_signal(win, win->started_ranks[i], MPIR_TAG_COMPLETE));
    }
    for (int i = 0; i < win->started_count; i++)
        error =
            MPIR_First_error(error, MPIR_Win_settle(win, win->started_ranks[i], MPIR_AT_ORIGIN));
    free(win->started_ranks);
    win->epoch = MPIR_EPOCH_NONE;
    return error;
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
    MPID_Progress();
    *flag = win->completions.count == 0;
    return *flag ? MPIR_Win_wait(win) : MPI_SUCCESS;
}
