/* Completing accesses, on which every kind of synchronization rests. */
#include "generated/rma.h"
#include "mpi/rma/packet.h"

static bool is_zero(void *counter)
{
    return *(size_t *)counter == 0;
}

int MPIR_Win_await_zero(MPIR_Win *win, size_t *counter)
{
    return *counter == 0 ? MPI_SUCCESS : MPID_Wait_until(is_zero, counter, &win->comm->device);
}

int MPIR_Win_await(MPIR_Win *win, MPIR_Pending *pending)
{
    TRY(MPIR_Win_await_zero(win, &pending->count));
    const int error = pending->error;
    pending->error = MPI_SUCCESS;
    return error;
}

/* Orders this process's loads and stores of mapped windows before all that it does next. */
static void order_memory(void)
{
    atomic_thread_fence(memory_order_seq_cst);
}

/* Starts the round trips that `await_target` waits for. */
static inline int ask_target(MPIR_Win *win, int rank, MPIR_Completion where)
{
    MPIR_Target *target = &win->targets[rank];
    if (target->remote_uses != target->remote_uses_flushed)
        MPID_Flush_begin(target->remote);
    const bool needs_reply = where == MPIR_AT_TARGET && target->is_unconfirmed;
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

static inline int await_target(MPIR_Win *win, int rank)
{
    MPIR_Target *target = &win->targets[rank];
    const int remote_error = flush_remote(target);
    return MPIR_First_error(remote_error, MPIR_Win_await(win, &target->pending));
}

/* `ranks` is NULL for the first `count`. */
int MPIR_Win_settle_some(MPIR_Win *win, const int ranks[], int count, MPIR_Completion where)
{
    if (where == MPIR_AT_TARGET)
        order_memory();
    int error = MPI_SUCCESS;
    for (int i = 0; i < count; i++)
        error = MPIR_First_error(error, ask_target(win, ranks ? ranks[i] : i, where));
    for (int i = 0; i < count; i++)
        error = MPIR_First_error(error, await_target(win, ranks ? ranks[i] : i));
    return error;
}

static bool is_settled(const MPIR_Target *target, MPIR_Completion where)
{
    return target->remote_uses == target->remote_uses_flushed && target->pending.count == 0 &&
           !target->pending.error && (where == MPIR_AT_ORIGIN || !target->is_unconfirmed);
}

int MPIR_Win_settle(MPIR_Win *win, int rank, MPIR_Completion where)
{
    if (!is_settled(&win->targets[rank], where))
        return MPIR_Win_settle_some(win, &rank, 1, where);
    if (where == MPIR_AT_TARGET)
        order_memory();
    return MPI_SUCCESS;
}

/* Without a server every target is mapped, and so every access is over already. */
int MPIR_Win_settle_all(MPIR_Win *win, MPIR_Completion where)
{
    if (win->server)
        return MPIR_Win_settle_some(win, NULL, win->size, where);
    if (where == MPIR_AT_TARGET)
        order_memory();
    return MPI_SUCCESS;
}

/* With a server every call comes here, and so polls often enough for progress to find a death. */
int MPIR_Win_poll_target(MPIR_Win *win, int rank)
{
    MPID_Progress();
    const int death =
        win->server ? MPIR_Win_known_death_of(win, rank) : MPIR_Win_death_of(win, rank);
    win->always_polls |= death != MPI_SUCCESS;
    return death;
}

static OUT_OF_LINE int flush_and_poll(MPIR_Win *win, int rank, MPIR_Completion where)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (win->targets[rank].permit < MPIR_PERMIT_UNCHECKED)
        return MPIR_Error(MPI_ERR_RMA_SYNC, "rank %d is not locked", rank);
    TRY(MPIR_Win_settle(win, rank, where));
    return MPIR_Win_poll_target(win, rank);
}

/* The short way is for windows without a server. It learns of a death at the next poll. */
static inline int flush(MPIR_Win *win, int rank, MPIR_Completion where)
{
    if (UNLIKELY(MPIR_Win_must_poll(win) || rank == MPI_PROC_NULL ||
                 win->targets[rank].permit < MPIR_PERMIT_UNCHECKED))
        return flush_and_poll(win, rank, where);
    if (where == MPIR_AT_TARGET)
        order_memory();
    return MPI_SUCCESS;
}

static int flush_all(MPIR_Win *win, MPIR_Completion where)
{
    if (win->epoch != MPIR_EPOCH_LOCK && win->epoch != MPIR_EPOCH_LOCK_ALL)
        return MPIR_Error(MPI_ERR_RMA_SYNC, "no rank is locked");
    TRY(MPIR_Win_settle_all(win, where));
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
    order_memory();
    return MPI_SUCCESS;
}
