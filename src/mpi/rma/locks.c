/* The slow paths of a target's two locks, on which a waiter checks for dead holders. */
#include <sched.h>

#include "mpi/rma/win.h"

void MPIR_Accumulate_lock_await(MPIR_Accumulate_lock *lock)
{
    enum { SPINS_BEFORE_YIELDING = 200 };
    int holder;
    /* Neither atomic orders anything: the caller still has to take the lock. */
    for (int spins = 0; (holder = atomic_load_explicit(&lock->holder, memory_order_relaxed));)
        if (spins < SPINS_BEFORE_YIELDING) {
            spins++;
            cpu_relax();
        } else if (MPID_Peer_death(holder - 1)) {
            atomic_compare_exchange_strong_explicit(&lock->holder, &holder, 0, memory_order_relaxed,
                                                    memory_order_relaxed);
        } else {
            sched_yield();
        }
}

void MPIR_Win_abandon_ticket(const MPIR_Win *win, int locker, int rank)
{
    MPIR_Locks_break_counters(win->targets[rank].locks);
    MPIR_Slot_clear(MPIR_Win_slot(win, locker, rank));
    MPID_Wake(&win->comm->device, MPID_ANY_SOURCE);
}

static void abandon_tickets_of_dead(const MPIR_Win *win, int rank)
{
    for (int locker = 0; locker < win->size; locker++)
        if (win->targets[locker].locks && MPIR_Slot_is_used(MPIR_Win_slot(win, locker, rank)) &&
            MPIR_Win_death_of(win, locker))
            MPIR_Win_abandon_ticket(win, locker, rank);
}

static bool no_slot_precedes(const MPIR_Win *win, int rank, MPIR_Ticket ticket)
{
    for (int locker = 0; locker < win->size; locker++)
        if (win->targets[locker].locks &&
            MPIR_Slot_precedes(MPIR_Win_slot(win, locker, rank), ticket))
            return false;
    return !MPIR_Slot_precedes(MPIR_Win_server_slot(win, rank, false), ticket) &&
           !MPIR_Slot_precedes(MPIR_Win_server_slot(win, rank, true), ticket);
}

bool MPIR_Win_grants_despite_dead(const MPIR_Win *win, int rank, MPIR_Ticket ticket)
{
    if (MPID_Any_peer_has_failed())
        abandon_tickets_of_dead(win, rank);
    return MPIR_Locks_have_broken_counters(win->targets[rank].locks) &&
           no_slot_precedes(win, rank, ticket);
}
