/* Allocations on a GPU that neighbours map, for which CUDA's word is IPC.
 *
 * A rank lists what it exports in a table in the node's heap, and names an entry by a ticket, which
 * it never issues again. It looks each buffer up by the driver's id of its allocation, so a freed
 * one is never taken for a new one at the same address. Mapping is slow, so the neighbour keeps its
 * mappings, until the table has their tickets no more.
 *
 * A mapping keeps memory allocated after its owner has freed it, and the driver tells nobody of the
 * free. So a thread looks now and then, on both sides, even while the program is away from MPI. */
#ifndef SLUICE_GPU_SHARE_H
#define SLUICE_GPU_SHARE_H

#include "mpid/buffer/gpu/gpu.h"

typedef struct gpu_ticket {
    uint64_t table;  /* its key in the heap */
    uint64_t number; /* never 0 */
} gpu_ticket;

/* Returns false if the allocation cannot be exported. The ticket is good until it is given back. */
bool gpu_share_lend(const gpu_allocation *allocation, gpu_ticket *ticket);
void gpu_share_take_back(uint64_t number);

typedef struct gpu_mapping gpu_mapping;

/* Gives the neighbour's allocation as it is mapped here, or NULL if that cannot be done. */
gpu_mapping *gpu_share_map(int neighbour, gpu_ticket ticket, gpu_context *context,
                           gpu_allocation *mapped);
void gpu_share_let_go(gpu_mapping *mapping);

/* Ends the thread, and all exports and mappings that are not in use. */
void gpu_share_end(void);

#endif
