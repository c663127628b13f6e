/* When a peer can no longer be talked to, every operation that needs it ends with an error. */
#ifndef SLUICE_FAILURE_H
#define SLUICE_FAILURE_H

#include "mpid/core/peer.h"

static inline bool failure_is_pending(const endpoint *home)
{
    /* A hint: settling orders what must be. */
    return atomic_load_explicit(&home->has_new_failure, memory_order_relaxed);
}

/* Ends the endpoint's operations that peer_fail and device_fail have doomed. */
void failure_settle(endpoint *home);

/* Sees to it that a channel reports the death that would make a receive from `source` fail. */
void failure_watch(const MPID_Comm *comm, int source);
/* The launcher is ending the jobs that this process has spawned, because one of them has failed. */
void failure_watch_spawned_jobs(void);

/* The error of that rank's peer or, for MPID_ANY_SOURCE, of any rank's; otherwise MPID_SUCCESS. */
int failure_of_rank(const MPID_Comm *comm, int rank);

#endif
