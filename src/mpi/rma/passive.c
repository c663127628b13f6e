/* Passive-target epochs. */
#include "generated/rma.h"
#include "include/mpid.h"
#include "mpi/rma/packet.h"

/* How long a locker on a crowded node lets others overtake it. It is a few of Linux's time slices,
 * so that a rank that was merely waiting for its CPU does not run out of it. */
enum { PATIENCE_NS = 10000000 };

/* A wait for the window lock of a rank on this node. */
typedef struct Lock_wait {
    MPIR_Win *win;
    int rank;
    uint64_t deadline;  /* before a ticket is drawn */
    MPIR_Ticket ticket; /* afterwards */
    int error;
} Lock_wait;

static void explain(void *argument)
{
    const Lock_wait *wait = argument;
    MPID_Explain(MPID_NEED_LOCK, &wait->win->comm->device, wait->rank, 0);
}

/* On a crowded node a wait gives up the CPU at once. But the holder is often running on another
 * CPU, and about to unlock, unless its accesses go by messages. */
static int await(bool (*is_over)(void *), Lock_wait *wait)
{
    const MPIR_Target *target = &wait->win->targets[wait->rank];
    if (MPIR_Process.crowded && (target->is_mapped || target->remote))
        MPID_Spin_until(is_over, wait);
    return MPID_Wait_for(is_over, explain, wait, &wait->win->comm->device);
}

static bool may_draw_ticket(void *argument)
{
    Lock_wait *wait = argument;
    MPIR_Locks *locks = wait->win->targets[wait->rank].locks;
    if (!MPIR_Locks_have_exclusive_ticket(locks) || MPIR_Locks_have_broken_counters(locks))
        wait->deadline = 0; /* the answer must stay true */
    return wait->deadline == 0 || clock_now_ns() > wait->deadline;
}

/* Tickets are granted in order, also to ranks that have no CPU. If all waiters on a crowded node
 * held tickets, every handover would need a context switch, and the queue would never drain: a lock
 * convoy. So a waiter draws no ticket while an exclusive one is out, and a rank that is running can
 * take the lock again and again. The deadline keeps the waiter from starving. */
static OUT_OF_LINE int avoid_convoy(MPIR_Win *win, int rank)
{
    return await(may_draw_ticket,
                 &(Lock_wait){.win = win, .rank = rank, .deadline = clock_now_ns() + PATIENCE_NS});
}

static bool is_granted_or_dead(void *argument)
{
    Lock_wait *wait = argument;
    wait->error = MPIR_Win_known_death_of(wait->win, wait->rank);
    return wait->error || MPIR_Win_grants(wait->win, wait->rank, wait->ticket);
}

static OUT_OF_LINE int await_grant(MPIR_Win *win, int rank, MPIR_Ticket ticket)
{
    Lock_wait wait = {.win = win, .rank = rank, .ticket = ticket};
    int error = await(is_granted_or_dead, &wait);
    error = MPIR_First_error(error, wait.error);
    if (error)
        MPIR_Win_abandon_ticket(win, win->rank, rank);
    return error;
}

static bool has_replied(void *argument)
{
    const Lock_wait *wait = argument;
    return wait->win->targets[wait->rank].pending.count == 0;
}

/* The flush would wait too, but could not say what for. */
static OUT_OF_LINE int acquire_by_message(MPIR_Win *win, int rank, bool is_exclusive)
{
    TRY(MPIR_Send_lock(win, rank, is_exclusive));
    win->has_worked = true;
    TRY(MPID_Wait_for(has_replied, explain, &(Lock_wait){.win = win, .rank = rank},
                      &win->comm->device));
    return MPIR_Flush_target(win, rank, MPIR_AT_ORIGIN);
}

static inline int acquire(MPIR_Win *win, int rank, bool is_exclusive)
{
    TRY(MPIR_Win_known_death_of(win, rank));
    MPIR_Locks *locks = win->targets[rank].locks;
    if (!locks)
        return acquire_by_message(win, rank, is_exclusive);
    if (MPIR_Process.crowded && MPIR_Locks_have_exclusive_ticket(locks))
        TRY(avoid_convoy(win, rank));
    MPIR_Slot *slot = MPIR_Win_slot(win, win->rank, rank);
    MPIR_Slot_mark_drawing(slot);
    const MPIR_Ticket ticket = MPIR_Ticket_draw(locks, is_exclusive);
    MPIR_Slot_publish(slot, ticket);
    return LIKELY(MPIR_Ticket_is_granted(locks, ticket)) ? MPI_SUCCESS
                                                         : await_grant(win, rank, ticket);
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

/* Call it once the accesses have completed. For a target on another node it sends a packet. The
 * caller must wait until that has left, or the lock would stay taken until this process next polls.
 */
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
    if (!target->locks)
        return death ? death : MPIR_Send_unlock(win, rank);
    MPIR_Ticket_release(target->locks, permit == MPIR_PERMIT_EXCLUSIVE);
    MPIR_Slot_clear(MPIR_Win_slot(win, win->rank, rank));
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
    const bool is_complete = target->is_mapped && target->permit >= MPIR_PERMIT_SHARED;
    int error = is_complete ? MPI_SUCCESS : MPIR_Flush_target(win, rank, MPIR_AT_TARGET);
    error = MPIR_First_error(error, unlock(win, rank));
    if (!target->locks)
        error = MPIR_First_error(error, MPIR_Flush_target(win, rank, MPIR_AT_ORIGIN));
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
    error = MPIR_First_error(error, MPIR_Flush_all_targets(win, MPIR_AT_ORIGIN));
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
    int error = MPIR_Flush_all_targets(win, MPIR_AT_TARGET);
    error = MPIR_First_error(error, unlock_all(win));
    MPIR_Win_poll(win);
    return error;
}
