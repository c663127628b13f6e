/* The channel to processes of other jobs on this machine, through shared memory. It is part of the
 * library, and reaches whoever is in the same network namespace. */
#ifndef SLUICE_LOCAL_H
#define SLUICE_LOCAL_H

#include "mpid/channel.h"

extern const channel local_channel;

/* If the peer at that address has ended, drops all that is kept for it and returns true. Its number
 * may then be given to another. Not to be called from inside `poll`. */
bool local_forget_if_ended(int peer, const void *address, size_t length);

#endif
