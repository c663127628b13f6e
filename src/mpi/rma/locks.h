/* The two locks on one rank's part of a window: the accumulate lock, and the window lock that
 * MPI_Win_lock takes. Both lie in shared memory, and work across the processes of a node. */
#ifndef SLUICE_MPIR_RMA_LOCKS_H
#define SLUICE_MPIR_RMA_LOCKS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "include/mpir_process.h"
#include "util/basics.h"

/* Processors fetch cache lines in pairs, so locks that are closer than this disturb each other. */
enum { MPIR_LOCK_SPACING = 2 * CACHE_LINE };

typedef struct MPIR_Accumulate_lock {
    _Alignas(MPIR_LOCK_SPACING) atomic_int holder; /* its rank in the job plus 1, or 0 */
    bool is_replaced; /* by another lock, for good (overlap.c); read and written under this one */
} MPIR_Accumulate_lock;

typedef struct MPIR_Locks {
    MPIR_Accumulate_lock accumulate;
    _Alignas(MPIR_LOCK_SPACING) _Atomic uint64_t requests, releases;
    atomic_bool has_broken_counters; /* a ticket was drawn that will never be released */
    size_t memory_offset;            /* of the rank's allocated memory in the segment */
} MPIR_Locks;

/* ---- The accumulate lock ----
 * A spin lock that makes accumulates atomic. Without contention it costs what an atomic instruction
 * on the value would, but it serves every datatype and lets arrays use vector code. Its holder
 * never waits for another rank or thread. */

/* Returns once the lock has been free, or its holder has died. */
__attribute__((cold)) void MPIR_Accumulate_lock_await(MPIR_Accumulate_lock *lock);

static inline void MPIR_Accumulate_lock_take(MPIR_Accumulate_lock *lock)
{
    /* Acquires the previous holder's stores to the window. */
    while (UNLIKELY(
        !atomic_compare_exchange_strong_explicit(&lock->holder, &(int){0}, MPIR_Process.rank + 1,
                                                 memory_order_acquire, memory_order_relaxed)))
        MPIR_Accumulate_lock_await(lock);
}

static inline void MPIR_Accumulate_lock_release(MPIR_Accumulate_lock *lock)
{
    /* Releases this holder's stores to the next. */
    atomic_store_explicit(&lock->holder, 0, memory_order_release);
}

/* ---- The window lock ----
 * Mellor-Crummey and Scott's ticket lock for readers and writers. An exclusive ticket is granted
 * once all earlier tickets are released, and a shared one once the earlier exclusive ones are. Each
 * counter has the exclusive tickets in its low half and the shared ones in its high half, so that
 * an overflow of the shared count cannot change the exclusive one. */

typedef struct MPIR_Ticket {
    uint64_t earlier; /* the value of `requests` when it was drawn */
    bool is_exclusive;
} MPIR_Ticket;

static inline uint64_t MPIR_Locker_weight(bool is_exclusive)
{
    return is_exclusive ? 1 : UINT64_C(1) << 32;
}

/* Whether an exclusive ticket is granted or waiting. Only a hint: the loads order nothing. */
static inline bool MPIR_Locks_have_exclusive_ticket(MPIR_Locks *locks)
{
    return (uint32_t)atomic_load_explicit(&locks->requests, memory_order_relaxed) !=
           (uint32_t)atomic_load_explicit(&locks->releases, memory_order_relaxed);
}

static inline MPIR_Ticket MPIR_Ticket_draw(MPIR_Locks *locks, bool is_exclusive)
{
    /* Releases this locker's slot to the later lockers, and acquires the slots of the earlier. */
    const uint64_t earlier = atomic_fetch_add_explicit(
        &locks->requests, MPIR_Locker_weight(is_exclusive), memory_order_acq_rel);
    return (MPIR_Ticket){earlier, is_exclusive};
}

static inline bool MPIR_Ticket_is_granted(MPIR_Locks *locks, MPIR_Ticket ticket)
{
    /* Acquires the earlier holders' accesses. */
    const uint64_t releases = atomic_load_explicit(&locks->releases, memory_order_acquire);
    return ticket.is_exclusive ? releases == ticket.earlier
                               : (uint32_t)releases == (uint32_t)ticket.earlier;
}

/* The caller then wakes the node's ranks. */
static inline void MPIR_Ticket_release(MPIR_Locks *locks, bool is_exclusive)
{
    /* Releases this holder's accesses to the later holders. An unlock also completes them, so they
     * must come before the caller's later loads too. On x86 the addition is a full fence itself. */
    atomic_fetch_add_explicit(&locks->releases, MPIR_Locker_weight(is_exclusive),
                              memory_order_seq_cst);
#if !defined __x86_64__
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

/* ---- Slots, which keep the window lock working after a locker has died ----
 * A dead locker never releases its ticket, and may have died before it could tell anybody that it
 * had drawn one. So the counters cannot be repaired. Instead every locker publishes its ticket in
 * a word of its own, its slot, and whoever notices a death clears the dead locker's slot. From then
 * on tickets are granted as in Lamport's bakery algorithm: when no slot holds an earlier ticket
 * that conflicts. Broken counters may grant a ticket too late or never, but never too soon.
 *
 * Each store to a slot releases the locker's accesses so far, and each load acquires them. */

/* EMPTY; DRAWING while the locker draws its ticket; and then SHARED or EXCLUSIVE in the low two
 * bits, with the number of earlier exclusive tickets in the others. */
typedef _Atomic uint32_t MPIR_Slot;
enum { MPIR_SLOT_EMPTY, MPIR_SLOT_DRAWING, MPIR_SLOT_SHARED, MPIR_SLOT_EXCLUSIVE };

/* Before MPIR_Ticket_draw. */
static inline void MPIR_Slot_mark_drawing(MPIR_Slot *slot)
{
    atomic_store_explicit(slot, MPIR_SLOT_DRAWING, memory_order_release);
}

static inline void MPIR_Slot_publish(MPIR_Slot *slot, MPIR_Ticket ticket)
{
    const uint32_t kind = ticket.is_exclusive ? MPIR_SLOT_EXCLUSIVE : MPIR_SLOT_SHARED;
    atomic_store_explicit(slot, (uint32_t)ticket.earlier << 2 | kind, memory_order_release);
}

/* After MPIR_Ticket_release or MPIR_Locks_break_counters. */
static inline void MPIR_Slot_clear(MPIR_Slot *slot)
{
    atomic_store_explicit(slot, MPIR_SLOT_EMPTY, memory_order_release);
}

static inline bool MPIR_Slot_is_used(MPIR_Slot *slot)
{
    return atomic_load_explicit(slot, memory_order_acquire) != MPIR_SLOT_EMPTY;
}

/* Whether the ticket may have to wait for the slot's. No exclusive ticket is granted ahead of a
 * published one, so the two numbers are never far enough apart for their wrapping to matter. */
static inline bool MPIR_Slot_precedes(MPIR_Slot *slot, MPIR_Ticket ticket)
{
    const uint32_t published = atomic_load_explicit(slot, memory_order_acquire);
    if (published < MPIR_SLOT_SHARED)
        return published == MPIR_SLOT_DRAWING;
    const int32_t lead = (int32_t)(((uint32_t)ticket.earlier << 2) - (published & ~3U));
    return (published & 3) == MPIR_SLOT_EXCLUSIVE ? lead > 0 : ticket.is_exclusive && lead >= 0;
}

/* The flag orders nothing: it only sends waiters to the slots. */
static inline void MPIR_Locks_break_counters(MPIR_Locks *locks)
{
    atomic_store_explicit(&locks->has_broken_counters, true, memory_order_relaxed);
}

static inline bool MPIR_Locks_have_broken_counters(MPIR_Locks *locks)
{
    return atomic_load_explicit(&locks->has_broken_counters, memory_order_relaxed);
}

#endif
