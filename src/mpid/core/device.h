/* What all endpoints of this process share. */
#ifndef SLUICE_DEVICE_H
#define SLUICE_DEVICE_H

#include <stdatomic.h>

#include "mpid/channel.h"

/* What any endpoint has learnt of a rank on the network. Neither member orders anything. */
typedef struct rank_fate {
    _Atomic int death;     /* the error that says that its process has ended, or 0 */
    _Atomic bool has_left; /* it has finalized with its links open, and may end without failing */
} rank_fate;

typedef struct device_state {
    /* Written only under the whole lock. */
    MPID_Name name;
    int cpus;                   /* that the node's ranks share, or 0 to go by their affinities */
    int node_size, *node_ranks; /* the ranks on this node, in ascending order */
    const channel *network;     /* NULL until a peer needs it */
    bool network_takes_gpu;     /* its `offer`, `take` and `add` take GPU memory */
    int endpoint_count;         /* those from this number on have not been used */

    /* Each of these stands alone, and orders nothing. */
    _Atomic int error;            /* that has stopped the whole device, if one has */
    _Atomic bool has_failed_peer; /* on any endpoint */
    rank_fate *fates;             /* by rank */
} device_state;

extern device_state device;

static inline int device_error(void)
{
    return atomic_load_explicit(&device.error, memory_order_relaxed);
}

static inline int rank_death(int rank)
{
    return atomic_load_explicit(&device.fates[rank].death, memory_order_relaxed);
}

static inline bool rank_has_left(int rank)
{
    return atomic_load_explicit(&device.fates[rank].has_left, memory_order_relaxed);
}

#endif
