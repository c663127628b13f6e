/* Which locks this thread holds: all endpoints', which is the whole lock, or just one's. A process
 * without threads takes none, and may act as if it held all. */
#ifndef SLUICE_LOCK_H
#define SLUICE_LOCK_H

#include <sched.h>

#include "mpid/core/endpoint.h"

typedef struct lock_hold {
    endpoint *entered; /* by MPID_Endpoint_lock, or NULL */
    int depth;         /* of the whole lock */
} lock_hold;

extern THREAD_LOCAL lock_hold held;

/* The one endpoint that this thread may use, or NULL if it may use all. */
static inline endpoint *lock_only_endpoint(void)
{
    return held.depth == 0 ? held.entered : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here, and so takes none. */
#define FOR_EACH_HELD(each)                                                         \
    for (endpoint *only_ = lock_only_endpoint(), *each = only_ ? only_ : endpoints; \
         each < (only_ ? only_ + 1 : endpoints + device.endpoint_count); each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether another thread is waiting for a lock that this one holds. */
bool lock_is_wanted(void);
/* lock_yield, for a thread that holds a lock. */
void lock_yield_held(void);

/* Lets go of the locks, gives the CPU and any thread that wants them a turn, and takes them again.
 * After a context switch each return is mispredicted, so a thread without locks makes no call. */
static inline void lock_yield(void)
{
    if (held.depth == 0 && !held.entered)
        sched_yield();
    else
        lock_yield_held();
}

/* MPID_Lock, unless another thread is in a long call. Returns whether it has the whole lock. */
bool lock_try_all(void);

/* For a thread with one endpoint's lock: trades it for the other's if that is free, and back. */
bool lock_try_visit(endpoint *other);
void lock_end_visit(endpoint *own);

/* endpoint_add, for a thread that holds the whole lock, which then includes the new one's. */
void lock_add_endpoint(void);

#endif
