/* Counters of what the device has done. Each endpoint has its own. */
#ifndef SLUICE_STATS_H
#define SLUICE_STATS_H

#include <stdatomic.h>
#include <stdint.h>

/* How a peer is reached. The last two go through a `channel`: the local one reaches other jobs on
 * this machine. */
typedef enum route { ROUTE_SELF, ROUTE_SHM, ROUTE_NETWORK, ROUTE_LOCAL, ROUTE_COUNT } route;

/* How a message's bytes travel: see protocol/way.h. All but the first are kinds of rendezvous. */
typedef enum way {
    WAY_EAGER,
    WAY_PIPELINED,
    WAY_KERNEL,
    WAY_MAPPED,
    WAY_RDMA,
    WAY_GPU,
    WAY_COUNT
} way;

typedef struct traffic {
    uint64_t messages, bytes;
} traffic;

/* Every member is a uint64_t, so that two of these add up word by word. */
typedef struct statistics {
    traffic eager[ROUTE_COUNT], rendezvous[ROUTE_COUNT];
    uint64_t rendezvous_by_way[WAY_COUNT];
    uint64_t bytes_pushed; /* written to the receiver, through the kernel */
    uint64_t bytes_pulled; /* read from the sender, through the kernel */
    uint64_t bytes_mapped; /* copied once, to or from a peer's MPID_Alloc_mem memory */
    uint64_t bytes_packed; /* of scattered buffers, for sending */
    uint64_t bytes_read_by_rdma;

    /* Of the whole process, and counted in endpoint 0. */
    uint64_t sleeps;
    uint64_t registrations_made, registrations_reused, registrations_failed;
    uint64_t bytes_registered; /* now, in whole pages */
} statistics;

static inline void stats_count(traffic *sent, uint64_t bytes)
{
    sent->messages++;
    sent->bytes += bytes;
}

/* Of the whole process, since any thread copies on a GPU without a lock. They order nothing. */
extern struct gpu_statistics {
    _Atomic uint64_t bytes_to_host, bytes_from_host, bytes_by_ipc, bytes_packed, bytes_reduced;
    _Atomic uint64_t packing_kernels, mappings_made, mappings_failed;
} gpu_stats;

static inline void stats_add(_Atomic uint64_t *counter, uint64_t count)
{
    atomic_fetch_add_explicit(counter, count, memory_order_relaxed);
}

/* Prints them, if the settings ask for it. */
void stats_report(void);

#endif
