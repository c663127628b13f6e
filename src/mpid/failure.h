/* When a peer can no longer be talked to, every operation that needs it ends with an error. */
#ifndef SLUICE_FAILURE_H
#define SLUICE_FAILURE_H

#include "mpid/peer.h"

extern bool failure_has_happened;
/* Whether failure_settle has work to do. */
extern bool failure_is_pending;
/* The error that has stopped the whole device, if one has. */
extern int failure_of_device;

/* Both may be called at any point, since the requests are ended only by failure_settle. */
void failure_note(peer *other, int error);
void failure_note_all(int error);
void failure_settle(void);
/* The launcher is ending the jobs that this process has spawned, because one of them has failed. */
void failure_note_spawned_jobs(void);

/* Sees to it that a channel reports the death that would make a receive from `source` fail. */
void failure_watch(const MPID_Comm *comm, int source);

/* The error of that rank's peer or, for MPID_ANY_SOURCE, of any rank's; otherwise MPID_SUCCESS. */
int failure_of_rank(const MPID_Comm *comm, int rank);

#endif
