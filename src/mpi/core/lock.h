/* Which lock a call takes once threads are enabled: an endpoint's, given by its number, or one of
 * these two. mpid_endpoint.h says what each allows. */
#ifndef SLUICE_MPIR_LOCK_H
#define SLUICE_MPIR_LOCK_H

#include "include/mpid.h"

enum { MPIR_NO_LOCK = -2, MPIR_WHOLE_LOCK = -1 };

static inline void MPIR_Lock(int lock)
{
    if (lock >= 0)
        MPID_Endpoint_lock(lock);
    else if (lock == MPIR_WHOLE_LOCK)
        MPID_Lock_always();
}

static inline void MPIR_Unlock(int lock)
{
    if (lock >= 0)
        MPID_Endpoint_unlock();
    else if (lock == MPIR_WHOLE_LOCK)
        MPID_Unlock_always();
}

/* The least lock that covers both. */
static inline int MPIR_Lock_for_both(int a, int b)
{
    return a == b || b == MPIR_NO_LOCK ? a : a == MPIR_NO_LOCK ? b : MPIR_WHOLE_LOCK;
}

/* An endpoint whose lock the caller holds, and so whose caches it may use. */
static inline int MPIR_Own_endpoint(void)
{
    return MPID_threads_enabled ? MPID_Endpoint_held() : 0;
}

#endif
