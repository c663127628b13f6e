/* The channels besides shm: opening and closing their workers, making links, and polling. */
#ifndef SLUICE_NETWORK_H
#define SLUICE_NETWORK_H

#include "mpid/core/peer.h"

/* The device's side of every channel, which protocol/dispatch.c defines. */
extern channel_host device_host;

/* The endpoint whose worker is calling the host. */
endpoint *network_caller(void);

/* Whether any channel besides shm is open. */
static inline bool network_is_open(void)
{
    return endpoints[0].has_workers;
}

/* ---- Opening and closing, under the whole lock ---- */

/* For a job whose ranks do not all share memory: opens the channel, unless it is still open, and
 * gives the launcher its address. With `needs_fence` that waits for all ranks. */
int network_start(bool leaves_machine, bool needs_fence);
/* For peers of other jobs: these open a channel, unless it is open. The network's stays on loopback
 * unless it `leaves_machine`, or the user has named a device. */
int network_open(bool leaves_machine);
int network_open_local(void);
/* After network_start: gives a further endpoint a worker of its own. */
int network_open_worker(endpoint *home);
/* Whether the network channel was opened for peers on other machines. */
bool network_reaches_far(void);
/* Closes the channels. With `progress` it waits for the ranks that network_start has linked, and
 * calls that meanwhile; with NULL only until the peers have what was sent to them. */
void network_end(void (*progress)(void));

/* ---- Under an endpoint's lock ---- */

/* Makes the link, on any channel, if there is none. One whose address is not known yet is late, and
 * polling makes it later. Returns the peer's error, or why there is no link. */
int link_connect(peer *other);
/* The same, but without a link the peer fails. Returns whether it is usable. */
bool link_ensure(peer *other);
/* As link_connect, for a peer that has no link, and even if it has failed. */
int link_make(peer *other);
/* Gives a late peer a little time to start, and makes the link if it does. */
void link_await_late(peer *other);

bool network_poll(endpoint *home);
/* As channel's `arm`, for an open worker. */
bool network_arm(const worker *open, int *descriptor);

#endif
