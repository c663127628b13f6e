/* Sleeping in a wait. One thread, the watcher, sleeps on the channels; the others sleep until
 * whoever holds the lock finds that their wait is over, or that there is no watcher. */
#ifndef SLUICE_SLEEP_H
#define SLUICE_SLEEP_H

#include "include/mpid.h"
#include "util/basics.h"

typedef struct waiter {
    bool (*is_over)(void *);
    void (*explain)(void *); /* or NULL */
    void *argument;
    const MPID_Comm *comm; /* or NULL */
    bool has_ended;        /* is_over has said so, and is not asked again */
    uint64_t timeout_ns;
    _Atomic uint32_t is_called;
    MPID_Link link;

    /* For hang/stall.c. The times are 0 until the wait first idles. */
    uint64_t began_at, checked_at;
    bool is_stalled, is_reported;
} waiter;

static inline bool waiter_is_over(waiter *wait)
{
    return wait->has_ended || (wait->has_ended = wait->is_over(wait->argument));
}

/* Sleeps once. Returns whether there may be work, as opposed to the time's having run out. */
bool sleep_once(waiter *wait);
/* Ends a wait that has slept. */
void sleep_leave(const waiter *wait);
/* Called just before the lock is let go. */
void sleep_wake_threads(void);

#endif
