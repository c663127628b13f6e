/* Registered memory, as the rest of the device uses it. */
#ifndef SLUICE_REGISTRY_H
#define SLUICE_REGISTRY_H

#include "mpid/core/transfer.h"

/* The network channel's handle for the buffer of a persistent transfer, if that is registered for
 * its rank and direction; otherwise NULL. Pass it to the channel at once: any release may end it.
 */
void *registry_handle_of(const transfer *part);
/* Whether the rank, or for MPID_ANY_SOURCE any rank, is reached through the network channel. The
 * communicator must have had a registration. */
bool registry_crosses_network(const MPID_Comm *comm, int rank);
/* Releases whatever is still registered for a communicator that ends, and has a state. */
void registry_forget(MPID_Comm *comm);

#endif
