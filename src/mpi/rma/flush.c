/* Completing accesses: the flushes, which every other kind of synchronization uses too. */
#include "generated/rma.h"
#include "mpi/rma/packet.h"

static bool is_zero(void *counter)
{
    return *(size_t *)counter == 0;
}

int MPIR_Win_await_zero(MPIR_Win *win, size_t *counter)
{
    if (*counter == 0)
        return MPI_SUCCESS;
    win->has_worked = true;
    return MPID_Wait_until(is_zero, counter, &win->comm->device);
}

int MPIR_Win_await(MPIR_Win *win, MPIR_Pending *pending)
{
    TRY(MPIR_Win_await_zero(win, &pending->count));
    const int error = pending->error;
    pending->error = MPI_SUCCESS;
    return error;
}

/* Starts the round trips that `await_flush` waits for. */
static inline int begin_flush(MPIR_Win *win, int rank, MPIR_Completion where)
{
    MPIR_Target *target = &win->targets[rank];
    if (target->remote_uses != target->remote_uses_flushed)
        MPID_Flush_begin(target->remote);
    const bool needs_reply = where == MPIR_AT_TARGET && target->needs_flush;
    return needs_reply ? MPIR_Send_flush(win, rank) : MPI_SUCCESS;
}

static int flush_remote(MPIR_Target *target)
{
    /* Counts and not a flag, because other threads may put and flush during the wait. */
    const uint64_t uses = target->remote_uses;
    if (uses == target->remote_uses_flushed)
        return MPI_SUCCESS;
    const int error = MPID_Flush(target->remote);
    target->remote_uses_flushed = uses;
    return error;
}

static inline int await_flush(MPIR_Win *win, int rank)
{
    MPIR_Target *target = &win->targets[rank];
    const int remote_error = flush_remote(target);
    return MPIR_First_error(remote_error, MPIR_Win_await(win, &target->pending));
}

/* If `ranks` is NULL, the targets are ranks 0 to `count` - 1. */
int MPIR_Flush_targets(MPIR_Win *win, const int ranks[], int count, MPIR_Completion where)
{
    MPIR_Order_accesses(where);
    int error = MPI_SUCCESS;
    for (int i = 0; i < count; i++)
        error = MPIR_First_error(error, begin_flush(win, ranks ? ranks[i] : i, where));
    for (int i = 0; i < count; i++)
        error = MPIR_First_error(error, await_flush(win, ranks ? ranks[i] : i));
    return error;
}

static bool is_complete(const MPIR_Target *target, MPIR_Completion where)
{
    return target->remote_uses == target->remote_uses_flushed && target->pending.count == 0 &&
           !target->pending.error && (where == MPIR_AT_ORIGIN || !target->needs_flush);
}

int MPIR_Flush_target(MPIR_Win *win, int rank, MPIR_Completion where)
{
    if (!is_complete(&win->targets[rank], where))
        return MPIR_Flush_targets(win, &rank, 1, where);
    MPIR_Order_accesses(where);
    return MPI_SUCCESS;
}

/* Without a server every target is mapped, and so every access is over already. */
int MPIR_Flush_all_targets(MPIR_Win *win, MPIR_Completion where)
{
    if (win->server)
        return MPIR_Flush_targets(win, NULL, win->size, where);
    MPIR_Order_accesses(where);
    return MPI_SUCCESS;
}

static OUT_OF_LINE int flush_and_poll(MPIR_Win *win, int rank, MPIR_Completion where)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (win->targets[rank].permit < MPIR_PERMIT_UNCHECKED)
        return MPIR_Error(MPI_ERR_RMA_SYNC, "rank %d is not locked", rank);
    TRY(MPIR_Flush_target(win, rank, where));
    return MPIR_Win_poll_target(win, rank);
}

/* The fast path is for windows without a server. It learns of a death at the next poll. */
static inline int flush(MPIR_Win *win, int rank, MPIR_Completion where)
{
    if (UNLIKELY(MPIR_Win_must_poll(win) || rank == MPI_PROC_NULL ||
                 win->targets[rank].permit < MPIR_PERMIT_UNCHECKED))
        return flush_and_poll(win, rank, where);
    MPIR_Order_accesses(where);
    return MPI_SUCCESS;
}

static int flush_all(MPIR_Win *win, MPIR_Completion where)
{
    if (win->epoch != MPIR_EPOCH_LOCK && win->epoch != MPIR_EPOCH_LOCK_ALL)
        return MPIR_Error(MPI_ERR_RMA_SYNC, "no rank is locked");
    TRY(MPIR_Flush_all_targets(win, where));
    MPIR_Win_poll(win);
    return MPI_SUCCESS;
}

int MPIR_Win_flush(int rank, MPIR_Win *win)
{
    return flush(win, rank, MPIR_AT_TARGET);
}

int MPIR_Win_flush_local(int rank, MPIR_Win *win)
{
    return flush(win, rank, MPIR_AT_ORIGIN);
}

int MPIR_Win_flush_all(MPIR_Win *win)
{
    return flush_all(win, MPIR_AT_TARGET);
}

int MPIR_Win_flush_local_all(MPIR_Win *win)
{
    return flush_all(win, MPIR_AT_ORIGIN);
}

int MPIR_Win_sync(MPIR_Win *win)
{
    MPIR_Win_poll(win);
    MPIR_Order_accesses(MPIR_AT_TARGET);
    return MPI_SUCCESS;
}
