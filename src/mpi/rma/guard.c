/* The slow ways to a guard's two locks, on which a waiter looks out for dead holders. */
#include <sched.h>

#include "mpi/rma/win.h"

void MPIR_Guard_await_update(MPIR_Guard *guard)
{
    enum { SPINS_BEFORE_YIELDING = 200 };
    int holder;
    /* Neither atomic orders anything: the caller still has to take the lock. */
    for (int spins = 0; (holder = atomic_load_explicit(&guard->updater, memory_order_relaxed));)
        if (spins < SPINS_BEFORE_YIELDING) {
            spins++;
            cpu_relax();
        } else if (MPID_Peer_death(holder - 1)) {
            atomic_compare_exchange_strong_explicit(&guard->updater, &holder, 0,
                                                    memory_order_relaxed, memory_order_relaxed);
        } else {
            sched_yield();
        }
}

void MPIR_Win_give_up_claim(const MPIR_Win *win, int locker, int rank)
{
    MPIR_Guard_lose_count(win->targets[rank].guard);
    MPIR_Claim_end(MPIR_Win_claim(win, locker, rank));
    MPID_Wake(&win->comm->device, MPID_ANY_SOURCE);
}

static void give_up_claims_of_dead(const MPIR_Win *win, int rank)
{
    for (int locker = 0; locker < win->size; locker++)
        if (win->targets[locker].guard && MPIR_Claim_is_made(MPIR_Win_claim(win, locker, rank)) &&
            MPIR_Win_death_of(win, locker))
            MPIR_Win_give_up_claim(win, locker, rank);
}

static bool no_claim_precedes(const MPIR_Win *win, int rank, MPIR_Ticket ticket)
{
    for (int locker = 0; locker < win->size; locker++)
        if (win->targets[locker].guard &&
            MPIR_Claim_precedes(MPIR_Win_claim(win, locker, rank), ticket))
            return false;
    return !MPIR_Claim_precedes(MPIR_Win_server_claim(win, rank, false), ticket) &&
           !MPIR_Claim_precedes(MPIR_Win_server_claim(win, rank, true), ticket);
}

bool MPIR_Win_admits_despite_dead(const MPIR_Win *win, int rank, MPIR_Ticket ticket)
{
    if (MPID_Any_peer_has_failed())
        give_up_claims_of_dead(win, rank);
    return MPIR_Guard_has_lost_count(win->targets[rank].guard) &&
           no_claim_precedes(win, rank, ticket);
}
