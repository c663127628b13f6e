/* The channel to peers that share no memory with this process: loading it, and their addresses. */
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

/* The device's side of every channel. */
extern channel_host device_host;

/* For a job whose ranks do not all share memory: opens the channel, unless it is still open, and
 * gives the launcher its address. With `needs_fence` that waits for all ranks. */
int network_start(bool needs_fence);
/* This process's address, for a peer of another job. Opens the channel if need be. */
int network_address(const void **address, size_t *length);
/* Makes the peer's link. For a rank that has yet to start, progress makes it later. */
int network_connect(peer *other);
/* Closes the channel. After network_start it waits for all ranks, and calls MPID_Progress. */
void network_end(void);

#endif
