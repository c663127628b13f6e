/* The two locks of one rank's part of a window. They work across the processes of a node. */
#ifndef SLUICE_MPIR_GUARD_H
#define SLUICE_MPIR_GUARD_H

#include <stdatomic.h>
#include <stdbool.h>

#include "include/mpir_process.h"
#include "util/basics.h"

/* Processors fetch cache lines in pairs, so locks that are closer than this disturb each other. */
enum { MPIR_GUARD_SPACING = 2 * CACHE_LINE };

typedef struct MPIR_Guard {
    _Alignas(MPIR_GUARD_SPACING) atomic_int updater; /* its rank in the job plus 1, or 0 */
    _Alignas(MPIR_GUARD_SPACING) _Atomic uint64_t requests, releases;
    atomic_bool has_lost_count; /* a request will never get its release */
    size_t memory_offset;       /* of the rank's allocated memory in the segment */
} MPIR_Guard;

/* ---- The lock that makes accumulates atomic ----
 * Without contention it costs what an atomic instruction on the value would, and it serves every
 * datatype and lets arrays use vector code. Its holder never waits for anything. */

/* Returns once the lock has been free, or its holder has died. */
__attribute__((cold)) void MPIR_Guard_await_update(MPIR_Guard *guard);

static inline void MPIR_Guard_begin_update(MPIR_Guard *guard)
{
    /* Acquires the previous holder's stores to the window. */
    while (UNLIKELY(
        !atomic_compare_exchange_strong_explicit(&guard->updater, &(int){0}, MPIR_Process.rank + 1,
                                                 memory_order_acquire, memory_order_relaxed)))
        MPIR_Guard_await_update(guard);
}

static inline void MPIR_Guard_end_update(MPIR_Guard *guard)
{
    /* Releases this holder's stores to the next. */
    atomic_store_explicit(&guard->updater, 0, memory_order_release);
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
    /* Releases this locker's claim to the later ones, and acquires those of the earlier. */
    const uint64_t earlier = atomic_fetch_add_explicit(
        &guard->requests, MPIR_Locker_weight(is_exclusive), memory_order_acq_rel);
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

/* ---- Claims, which keep that lock working after a locker has died ----
 * The dead one never releases, and may have died too soon to tell anybody of its ticket, so the
 * counters cannot be repaired. But every locker also shows its ticket in a word of its own. Once
 * the count is lost, a waiter is admitted as in Lamport's bakery: when no claim precedes its
 * ticket. The counters then admit nobody too soon, and whoever notices a death ends the claim.
 *
 * Each store releases the locker's accesses so far, and each load acquires them. */

/* NONE; QUEUEING while the locker draws its ticket; and then SHARED or EXCLUSIVE in the low two
 * bits, under the number of exclusive lockers that came before it. */
typedef _Atomic uint32_t MPIR_Claim;
enum { MPIR_CLAIM_NONE, MPIR_CLAIM_QUEUEING, MPIR_CLAIM_SHARED, MPIR_CLAIM_EXCLUSIVE };

/* Before MPIR_Guard_queue. */
static inline void MPIR_Claim_begin(MPIR_Claim *claim)
{
    atomic_store_explicit(claim, MPIR_CLAIM_QUEUEING, memory_order_release);
}

static inline void MPIR_Claim_show(MPIR_Claim *claim, MPIR_Ticket ticket)
{
    const uint32_t kind = ticket.is_exclusive ? MPIR_CLAIM_EXCLUSIVE : MPIR_CLAIM_SHARED;
    atomic_store_explicit(claim, (uint32_t)ticket.earlier << 2 | kind, memory_order_release);
}

/* After MPIR_Guard_release or MPIR_Guard_lose_count. */
static inline void MPIR_Claim_end(MPIR_Claim *claim)
{
    atomic_store_explicit(claim, MPIR_CLAIM_NONE, memory_order_release);
}

static inline bool MPIR_Claim_is_made(MPIR_Claim *claim)
{
    return atomic_load_explicit(claim, memory_order_acquire) != MPIR_CLAIM_NONE;
}

/* Whether the ticket may have to wait for the claim. No exclusive locker passes a live claim, so
 * the two counts are never far enough apart for their wrapping to matter. */
static inline bool MPIR_Claim_precedes(MPIR_Claim *claim, MPIR_Ticket ticket)
{
    const uint32_t shown = atomic_load_explicit(claim, memory_order_acquire);
    if (shown < MPIR_CLAIM_SHARED)
        return shown == MPIR_CLAIM_QUEUEING;
    const int32_t lead = (int32_t)(((uint32_t)ticket.earlier << 2) - (shown & ~3U));
    return (shown & 3) == MPIR_CLAIM_EXCLUSIVE ? lead > 0 : ticket.is_exclusive && lead >= 0;
}

/* The flag orders nothing: it only sends waiters to the claims. */
static inline void MPIR_Guard_lose_count(MPIR_Guard *guard)
{
    atomic_store_explicit(&guard->has_lost_count, true, memory_order_relaxed);
}

static inline bool MPIR_Guard_has_lost_count(MPIR_Guard *guard)
{
    return atomic_load_explicit(&guard->has_lost_count, memory_order_relaxed);
}

#endif
