/* The channel to peers that share no memory with this process: loading it, and their addresses. */
#ifndef SLUICE_NETWORK_H
#define SLUICE_NETWORK_H

#include "mpid/channel.h"

/* NULL until a peer needs it. */
extern const channel *network_channel;

/* The device's side of every channel. */
extern channel_host device_host;

/* Whether the build and the settings let ranks on one node use shared memory. */
bool network_allows_shm(void);

/* Called by all ranks at start if some of them share no memory: opens the channel and exchanges
 * addresses through the launcher. */
int network_start(void);
/* This process's address, for a peer of another job. Opens the channel if need be. */
int network_address(const void **address, size_t *length);
/* `address` is NULL for a rank of this job. */
int network_connect(int id, const void *address, size_t length, void **link);
/* Called by all ranks at the end, while MPID_Progress still works. Returns whether the channel has
 * closed and its links are gone. */
bool network_end(void);

#endif
