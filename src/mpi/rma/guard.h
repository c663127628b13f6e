/* The two locks of one rank's part of a window. They work across the processes of a node. */
#ifndef SLUICE_MPIR_GUARD_H
#define SLUICE_MPIR_GUARD_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "util/basics.h"

/* Processors fetch cache lines in pairs, so locks that are closer than this disturb each other. */
enum { MPIR_GUARD_SPACING = 2 * CACHE_LINE };

typedef struct MPIR_Guard {
    _Alignas(MPIR_GUARD_SPACING) atomic_bool is_updating;
    _Alignas(MPIR_GUARD_SPACING) _Atomic uint64_t requests, releases;
    size_t memory_offset; /* of the rank's allocated memory in the segment */
} MPIR_Guard;

/* ---- The lock that makes accumulates atomic ----
 * Without contention it costs what an atomic instruction on the value would, and it serves every
 * datatype and lets arrays use vector code. Its holder never waits for anything. */

static __attribute__((cold, unused)) OUT_OF_LINE void MPIR_Guard_await_update(MPIR_Guard *guard)
{
    enum { SPINS_BEFORE_YIELDING = 200 };
    /* Orders nothing: the caller still has to take the lock. */
    for (int spins = 0; atomic_load_explicit(&guard->is_updating, memory_order_relaxed);)
        if (spins++ < SPINS_BEFORE_YIELDING)
            cpu_relax();
        else
            sched_yield();
}

static inline void MPIR_Guard_begin_update(MPIR_Guard *guard)
{
    /* Acquires the previous holder's stores to the window. */
    while (UNLIKELY(atomic_exchange_explicit(&guard->is_updating, true, memory_order_acquire)))
        MPIR_Guard_await_update(guard);
}

static inline void MPIR_Guard_end_update(MPIR_Guard *guard)
{
    /* Releases this holder's stores to the next. */
    atomic_store_explicit(&guard->is_updating, false, memory_order_release);
}

/* ---- The lock of MPI_Win_lock ----
 * Mellor-Crummey and Scott's fair lock for readers and writers. An exclusive locker waits until all
 * before it have released, and a shared one until the exclusive ones before it have. Both counters
 * hold exclusive lockers in their low half, where no carry from the shared ones can pass for one.
 */

typedef struct MPIR_Ticket {
    uint64_t earlier;
    bool is_exclusive;
} MPIR_Ticket;

static inline uint64_t MPIR_Locker_weight(bool is_exclusive)
{
    return is_exclusive ? 1 : UINT64_C(1) << 32;
}

static inline MPIR_Ticket MPIR_Guard_queue(MPIR_Guard *guard, bool is_exclusive)
{
    /* Orders nothing: it only takes a place in the queue. */
    const uint64_t earlier = atomic_fetch_add_explicit(
        &guard->requests, MPIR_Locker_weight(is_exclusive), memory_order_relaxed);
    return (MPIR_Ticket){earlier, is_exclusive};
}

static inline bool MPIR_Guard_admits(MPIR_Guard *guard, MPIR_Ticket ticket)
{
    /* Acquires the earlier holders' accesses. */
    const uint64_t releases = atomic_load_explicit(&guard->releases, memory_order_acquire);
    return ticket.is_exclusive ? releases == ticket.earlier
                               : (uint32_t)releases == (uint32_t)ticket.earlier;
}

/* The caller then wakes the node's ranks. */
static inline void MPIR_Guard_release(MPIR_Guard *guard, bool is_exclusive)
{
    /* Releases this holder's accesses to the later ones. */
    atomic_fetch_add_explicit(&guard->releases, MPIR_Locker_weight(is_exclusive),
                              memory_order_release);
}

#endif
