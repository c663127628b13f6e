/* Passive-target epochs. */
#include "generated/rma.h"
#include "include/mpid.h"
#include "mpi/rma/packet.h"

typedef struct Turn {
    MPIR_Win *win;
    int rank;
    MPIR_Ticket ticket;
    int error;
} Turn;

static bool is_decided(void *argument)
{
    Turn *turn = argument;
    turn->error = MPIR_Win_known_death_of(turn->win, turn->rank);
    return turn->error || MPIR_Win_admits(turn->win, turn->rank, turn->ticket);
}

static void explain(void *argument)
{
    const Turn *turn = argument;
    MPID_Explain(MPID_NEED_LOCK, &turn->win->comm->device, turn->rank, 0);
}

static OUT_OF_LINE int await_turn(MPIR_Win *win, int rank, MPIR_Ticket ticket)
{
    Turn turn = {win, rank, ticket, MPI_SUCCESS};
    int error = MPID_Wait_for(is_decided, explain, &turn, &win->comm->device);
    error = MPIR_First_error(error, turn.error);
    if (error)
        MPIR_Win_give_up_claim(win, win->rank, rank);
    return error;
}

static inline int acquire(MPIR_Win *win, int rank, bool is_exclusive)
{
    TRY(MPIR_Win_known_death_of(win, rank));
    MPIR_Guard *guard = win->targets[rank].guard;
    if (!guard) {
        TRY(MPIR_Send_lock(win, rank, is_exclusive));
        return MPIR_Win_settle(win, rank, MPIR_AT_ORIGIN);
    }
    MPIR_Claim *claim = MPIR_Win_claim(win, win->rank, rank);
    MPIR_Claim_begin(claim);
    const MPIR_Ticket ticket = MPIR_Guard_queue(guard, is_exclusive);
    MPIR_Claim_show(claim, ticket);
    return LIKELY(MPIR_Guard_admits(guard, ticket)) ? MPI_SUCCESS : await_turn(win, rank, ticket);
}

static inline int lock(MPIR_Win *win, int rank, int lock_type, int assertion)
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

/* Call it once the accesses have completed. For a target on another node it sends a packet, which
 * the caller must wait to see off: the lock would stay taken until this process next polls. */
static inline int unlock(MPIR_Win *win, int rank)
{
    MPIR_Target *target = &win->targets[rank];
    const MPIR_Permit permit = target->permit;
    target->permit = MPIR_PERMIT_NONE;
    if (permit == MPIR_PERMIT_NONE)
        return MPI_SUCCESS;
    const int death = MPIR_Win_known_death_of(win, rank);
    if (permit == MPIR_PERMIT_UNCHECKED)
        return death;
    if (!target->guard)
        return death ? death : MPIR_Send_unlock(win, rank);
    MPIR_Guard_release(target->guard, permit == MPIR_PERMIT_EXCLUSIVE);
    MPIR_Claim_end(MPIR_Win_claim(win, win->rank, rank));
    MPID_Wake(&win->comm->device, MPID_ANY_SOURCE);
    return death;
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
    if (rank == win->rank)
        TRY(MPIR_Win_check_not_posted(win));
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
    const MPIR_Target *target = &win->targets[rank];
    /* Accesses to mapped memory are over, and releasing the lock orders them. */
    const bool is_settled = target->is_mapped && target->permit >= MPIR_PERMIT_SHARED;
    int error = is_settled ? MPI_SUCCESS : MPIR_Win_settle(win, rank, MPIR_AT_TARGET);
    error = MPIR_First_error(error, unlock(win, rank));
    if (!target->guard)
        error = MPIR_First_error(error, MPIR_Win_settle(win, rank, MPIR_AT_ORIGIN));
    count_locks(win, -1);
    if (MPIR_Win_must_poll(win))
        error = MPIR_First_error(error, MPIR_Win_poll_target(win, rank));
    return error;
}

static int unlock_all(MPIR_Win *win)
{
    int error = MPI_SUCCESS;
    for (int rank = 0; rank < win->size; rank++)
        error = MPIR_First_error(error, unlock(win, rank));
    error = MPIR_First_error(error, MPIR_Win_settle_all(win, MPIR_AT_ORIGIN));
    win->epoch = MPIR_EPOCH_NONE;
    return error;
}

/* One by one and in rank order: the locks are fair, so in any other order two of these calls could
 * each queue behind an exclusive locker that waits for the other. */
int MPIR_Win_lock_all(int assertion, MPIR_Win *win)
{
    TRY(MPIR_Check_assertion(assertion));
    TRY(MPIR_Win_check_idle(win));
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
