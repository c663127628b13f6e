/* Endpoints, which let threads communicate in parallel.
 *
 * An endpoint has its own queues, links and lock. A communicator belongs to one, with the same
 * number on all its ranks: to endpoint 0, unless it is moved. The lock of mpid_core.h is the locks
 * of all endpoints together, so a layer that ignores this header loses nothing but speed.
 *
 * One endpoint's lock is enough for these calls, on the communicators and requests of that
 * endpoint:
 *  - all under "Messages" and "Progress", except MPID_Send_init, MPID_Recv_init and MPID_Hook_add;
 *  - MPID_Put, MPID_Get, the flushes, MPID_Wake, MPID_Spin_until and the questions about peers;
 *  - MPID_Attr_get, MPID_Attr_is_integer and MPID_Keyval_check;
 *  - MPID_Wait_for, MPID_Lock_suspend and MPID_Lock_resume, and all that need no lock.
 * For any other call the thread takes MPID_Lock as well. That may let other threads into its
 * endpoint first, as a wait does. What is written only under MPID_Lock may be read under any
 * endpoint's lock. */
#ifndef SLUICE_MPID_ENDPOINT_H
#define SLUICE_MPID_ENDPOINT_H

#include "mpid_core.h"

enum { MPID_MOST_ENDPOINTS = 64 };

/* ---- Locks ----
 * Only for a process that has enabled threads. */

/* The thread must hold no endpoint's lock yet, but may hold MPID_Lock. */
void MPID_Endpoint_lock(int endpoint);
void MPID_Endpoint_unlock(void);
/* An endpoint whose lock this thread holds: the only one, or else 0. */
int MPID_Endpoint_held(void);

/* ---- Callbacks ----
 * Those of mpid_core.h run under MPID_Lock. These run under the lock of just one endpoint: that of
 * the request, or of the communicator. They may take MPID_Lock. The `is_over` of a wait runs under
 * the locks that its caller held, perhaps in another thread, and takes no more. */

void MPID_Request_notify_parallel(MPID_Request *request, void (*on_done)(MPID_Request *));
void MPID_Hook_add_parallel(MPID_Hook *hook, const MPID_Comm *comm);
/* MPID_Request_begin makes a request of endpoint 0, and this one of the communicator's. */
void MPID_Request_begin_on(MPID_Request *request, const MPID_Comm *comm);

/* ---- Giving a communicator an endpoint ----
 * All its ranks must be of one job, and take these steps before it is used any further:
 *  1. Each asks MPID_Context_endpoint, and stops if that says 0.
 *  2. Each calls MPID_Endpoint_open. They tell each other whether that has failed, and then stop;
 *     or whether it lacks addresses, and then all exchange theirs. Within a node it lacks none.
 *  3. Each calls MPID_Comm_move. */

/* From now on each id of MPID_Context_new names an endpoint that is least used in this process. */
void MPID_Endpoints_enable(void);
/* The endpoint that an id of this job names. */
int MPID_Context_endpoint(uint64_t context);
/* Prepares the endpoint for messages to and from the communicator's peers. */
int MPID_Endpoint_open(int endpoint, const MPID_Comm *comm, bool *lacks_addresses);
/* The bytes, which stay the device's, by which peers on other nodes reach an open endpoint. */
void MPID_Endpoint_address(int endpoint, const void **address, size_t *length);
/* Does nothing if that address is known, or is not needed. */
int MPID_Endpoint_add_address(int endpoint, int peer, const void *address, size_t length);
/* The communicator has no request, hook or remote memory. Copies of it made later follow it. */
void MPID_Comm_move(MPID_Comm *comm, int endpoint);

#endif
