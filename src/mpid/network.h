/* The channels to peers beyond the job's shared memory: opening them, and making links. */
#ifndef SLUICE_NETWORK_H
#define SLUICE_NETWORK_H

#include "mpid/channel.h"
#include "mpid/peer.h"

/* NULL until a peer needs it. */
extern const channel *network_channel;

/* The channels besides shm that are open: the network's, and the local one to other jobs. */
enum { MOST_OPEN_CHANNELS = 2 };
extern const channel *open_channels[MOST_OPEN_CHANNELS];
extern int open_channel_count;

static inline bool network_is_open(void)
{
    return open_channel_count > 0;
}

typedef struct channel_address {
    const void *bytes;
    size_t length;
} channel_address;

/* The device's side of every channel. */
extern channel_host device_host;

/* For a job whose ranks do not all share memory: opens the channel, unless it is still open, and
 * gives the launcher its address. With `needs_fence` that waits for all ranks. */
int network_start(bool needs_fence);
/* For peers of other jobs: these open a channel, unless it is open. The network's stays on loopback
 * unless it `leaves_machine`, or the user has named a device. */
int network_open(bool leaves_machine);
int network_open_local(void);
/* Whether the network channel was opened for peers on other machines. */
bool network_reaches_far(void);
/* This process's address for the route; empty if that channel is not open. */
channel_address network_address_of(route way);
/* Makes the peer's link. For a rank that has yet to start, progress makes it later. */
int network_connect(peer *other);
/* Gives a peer that has yet to start a little time to, and makes the link if it does. */
void network_await_late(peer *other);
/* Closes the channels. After network_start it waits for all ranks, and calls MPID_Progress. */
void network_end(void);
/* The same, but waits only until the peers have what was sent to them. */
void network_end_alone(void);

#endif
