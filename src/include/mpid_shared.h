/* Memory that the ranks of a node share, and waiting for what they store there. */
#ifndef SLUICE_MPID_SHARED_H
#define SLUICE_MPID_SHARED_H

#include "mpid_core.h"

/* Zeroed, page-aligned memory that peers on this node can map by `key`. Free it only when none of
 * them will touch it again. */
int MPID_Shared_alloc(size_t bytes, void **memory, uint64_t *key);
void MPID_Shared_free(void *memory, size_t bytes, uint64_t key);
int MPID_Shared_map(uint64_t key, size_t bytes, void **memory);
void MPID_Shared_unmap(void *memory, size_t bytes);
/* After a store to shared memory, wakes the communicator's `rank` (or, for MPID_ANY_SOURCE, all
 * its ranks on this node) if it sleeps. Costs one load when nobody on the node does. */
void MPID_Wake(const MPID_Comm *comm, int rank);
/* That load, for a caller that would take longer to choose whom to wake. */
bool MPID_Node_has_sleeper(void);

/* Has each fork give the child a copy of these pages of shared memory, as if they were private.
 * `key` is that of their first. Remove it before unmapping them; removing NULL does nothing. */
typedef struct MPID_Snapshot MPID_Snapshot;
int MPID_Snapshot_add(void *memory, size_t bytes, uint64_t key, MPID_Snapshot **snapshot);
void MPID_Snapshot_remove(MPID_Snapshot *snapshot);

/* Memory for message buffers: between large blocks of it, a node's ranks copy each byte once.
 * `alignment` is 0 or a power of two. A forked child has a snapshot of it. */
int MPID_Alloc_mem(size_t bytes, size_t alignment, void **memory);
void MPID_Free_mem(void *memory);

/* Keeps the CPU until `is_over` says so, or for as long as a few context switches take, and makes
 * no progress. On a crowded node, try it first if the awaited ranks have other CPUs. */
void MPID_Spin_until(bool (*is_over)(void *), void *argument);
/* For waits on shared memory, which no failed request would end. The first costs one load, and
 * turns true by progress. The second gives the error that names a dead peer, or MPID_SUCCESS. It
 * may miss a recent death; but a peer on this node that it calls dead will never store again. */
bool MPID_Any_peer_has_failed(void);
int MPID_Peer_death(int peer);

#endif
