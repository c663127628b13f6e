/* Passive-target epochs. */
#include "generated/rma.h"
#include "include/mpid_hang.h"
#include "mpi/rma/packet.h"

typedef struct Turn {
    MPIR_Guard *guard;
    MPIR_Ticket ticket;
    const MPID_Comm *comm;
    int rank;
} Turn;

static bool has_come(void *argument)
{
    const Turn *turn = argument;
    return MPIR_Guard_admits(turn->guard, turn->ticket);
}

static void explain(void *argument)
{
    const Turn *turn = argument;
    MPID_Explain(MPID_NEED_LOCK, turn->comm, turn->rank, 0);
}

static int acquire(MPIR_Win *win, int rank, bool is_exclusive)
{
    MPIR_Guard *guard = win->targets[rank].guard;
    if (!guard) {
        TRY(MPIR_Send_lock(win, rank, is_exclusive));
        return MPIR_Win_settle(win, rank, MPIR_AT_ORIGIN);
    }
    Turn turn = {guard, MPIR_Guard_queue(guard, is_exclusive), &win->comm->device, rank};
    return has_come(&turn) ? MPI_SUCCESS : MPID_Wait_for(has_come, explain, &turn, turn.comm);
}

static int lock(MPIR_Win *win, int rank, int lock_type, int assertion)
{
    MPIR_Target *target = &win->targets[rank];
    if (assertion & MPI_MODE_NOCHECK) {
        target->permit = MPIR_PERMIT_UNCHECKED;
        return MPI_SUCCESS;
    }
    const bool is_exclusive = lock_type == MPI_LOCK_EXCLUSIVE;
    target->permit = is_exclusive ? MPIR_PERMIT_EXCLUSIVE : MPIR_PERMIT_SHARED;
    const int error = acquire(win, rank, is_exclusive);
    if (error)
        target->permit = MPIR_PERMIT_NONE;
    return error;
}

/* The accesses have completed. */
static int unlock(MPIR_Win *win, int rank)
{
    MPIR_Target *target = &win->targets[rank];
    const MPIR_Permit permit = target->permit;
    target->permit = MPIR_PERMIT_NONE;
    if (permit < MPIR_PERMIT_SHARED)
        return MPI_SUCCESS;
    if (!target->guard) {
        TRY(MPIR_Send_unlock(win, rank, permit == MPIR_PERMIT_EXCLUSIVE));
        /* The packet must leave before this process does, or the lock stays taken meanwhile. */
        return MPIR_Win_settle(win, rank, MPIR_AT_ORIGIN);
    }
    MPIR_Guard_release(target->guard, permit == MPIR_PERMIT_EXCLUSIVE);
    MPID_Wake(&win->comm->device, MPID_ANY_SOURCE);
    return MPI_SUCCESS;
}

static void count_locks(MPIR_Win *win, int change)
{
    win->lock_count += change;
    win->epoch = win->lock_count > 0 ? MPIR_EPOCH_LOCK : MPIR_EPOCH_NONE;
}

int MPIR_Win_lock(int lock_type, int rank, int assertion, MPIR_Win *win)
{
    if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
        return MPIR_Bad_value(MPI_ERR_LOCKTYPE, "lock_type", -1, lock_type,
                              "must be MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE");
    TRY(MPIR_Check_assertion(assertion));
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (win->epoch != MPIR_EPOCH_LOCK)
        TRY(MPIR_Win_check_no_epoch(win));
    if (win->targets[rank].permit != MPIR_PERMIT_NONE)
        return MPIR_Error(MPI_ERR_RMA_SYNC, "this process has locked rank %d already", rank);
    count_locks(win, 1);
    const int error = lock(win, rank, lock_type, assertion);
    if (error)
        count_locks(win, -1);
    return error;
}

int MPIR_Win_unlock(int rank, MPIR_Win *win)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (win->epoch != MPIR_EPOCH_LOCK || win->targets[rank].permit == MPIR_PERMIT_NONE)
        return MPIR_Error(MPI_ERR_RMA_SYNC, "rank %d was not locked by MPI_Win_lock", rank);
    int error = MPIR_Win_settle(win, rank, MPIR_AT_TARGET);
    error = MPIR_First_error(error, unlock(win, rank));
    count_locks(win, -1);
    MPIR_Win_poll(win);
    return error;
}

static int unlock_all(MPIR_Win *win)
{
    int error = MPI_SUCCESS;
    for (int rank = 0; rank < win->size; rank++)
        error = MPIR_First_error(error, unlock(win, rank));
    win->epoch = MPIR_EPOCH_NONE;
    return error;
}

/* One by one and in rank order: the locks are fair, so in any other order two of these calls could
 * each queue behind an exclusive locker that waits for the other. */
int MPIR_Win_lock_all(int assertion, MPIR_Win *win)
{
    TRY(MPIR_Check_assertion(assertion));
    TRY(MPIR_Win_check_no_epoch(win));
    win->epoch = MPIR_EPOCH_LOCK_ALL;
    for (int rank = 0; rank < win->size; rank++) {
        const int error = lock(win, rank, MPI_LOCK_SHARED, assertion);
        if (error)
            return MPIR_First_error(error, unlock_all(win));
    }
    return MPI_SUCCESS;
}

int MPIR_Win_unlock_all(MPIR_Win *win)
{
    if (win->epoch != MPIR_EPOCH_LOCK_ALL)
        return MPIR_Error(MPI_ERR_RMA_SYNC, "the window was not locked by MPI_Win_lock_all");
    int error = MPIR_Win_settle_all(win, MPIR_AT_TARGET);
    error = MPIR_First_error(error, unlock_all(win));
    MPIR_Win_poll(win);
    return error;
}
