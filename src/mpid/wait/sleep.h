/* Sleeping in a wait. One thread, the watcher, sleeps on the channels of all endpoints. The others,
 * its followers, sleep until a thread that lets go of a lock finds that their wait may be over, or
 * that there is no watcher. A thread falls asleep and wakes up under the whole lock. */
#ifndef SLUICE_SLEEP_H
#define SLUICE_SLEEP_H

#include "mpid/core/endpoint.h"

typedef struct waiter {
    bool (*is_over)(void *); /* NULL if the thread only polls */
    void (*explain)(void *); /* or NULL */
    void *argument;
    const MPID_Comm *comm;    /* or NULL */
    const endpoint *endpoint; /* whose lock is enough for is_over; NULL if that needs all */
    bool has_ended;           /* is_over has said so, and is not asked again */
    bool has_taken_all;       /* it has taken the whole lock, for as long as it is idle */
    bool is_progress_thread;
    uint64_t timeout_ns;        /* of its next sleep as the watcher */
    _Atomic uint32_t is_called; /* the futex on which it sleeps as a follower */
    MPID_Link link;             /* among the followers */

    /* For stall.c. The times are 0 until the wait first idles. */
    uint64_t began_at, checked_at;
    bool is_long, is_reported;
} waiter;

static inline bool waiter_is_over(waiter *wait)
{
    return wait->has_ended || (wait->has_ended = wait->is_over(wait->argument));
}

/* Sleeps once. Returns whether there may be work, as opposed to the time's having run out. */
bool sleep_once(waiter *wait);
/* Ends a wait that may have slept. */
void sleep_leave(const waiter *wait);
/* Called just before that endpoint's lock, or with NULL the whole lock, is let go. */
void sleep_wake_threads(const endpoint *only);

#endif
