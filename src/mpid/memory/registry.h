/* Registered memory, as the rest of the device uses it. */
#ifndef SLUICE_REGISTRY_H
#define SLUICE_REGISTRY_H

#include "include/mpid.h"

/* The network channel's handle for `data`, if it is registered for that rank; otherwise NULL. */
void *registry_handle(const MPID_Comm *comm, int rank, const MPID_Data *data);
/* Releases whatever is still registered for a communicator that ends. */
void registry_forget(MPID_Comm *comm);

#endif
