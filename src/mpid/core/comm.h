/* What the device keeps for a communicator, and context ids for people. */
#ifndef SLUICE_COMM_H
#define SLUICE_COMM_H

#include "include/mpid.h"

typedef struct MPID_Comm_state {
    void *registrations;  /* buffer/registry.c's search tree */
    uint32_t *neighbours; /* its ranks on this node, as node/wake.h's set; NULL until needed */
    bool has_network_peer;
} MPID_Comm_state;

/* Made on first use, in time linear in the number of ranks. NULL if memory has run out. */
MPID_Comm_state *comm_state(const MPID_Comm *comm);

/* Writes a short label that is the same in every rank of the job. */
void comm_label(uint64_t context, char *text, size_t size);

#endif
