/* Counters of what the device has done. */
#ifndef SLUICE_STATS_H
#define SLUICE_STATS_H

#include <stdint.h>

/* The last two go through a `channel`: the local one reaches other jobs on this machine. */
typedef enum { ROUTE_SELF, ROUTE_SHM, ROUTE_NETWORK, ROUTE_LOCAL, ROUTE_COUNT } route;
typedef enum { PROTOCOL_EAGER, PROTOCOL_RENDEZVOUS, PROTOCOL_COUNT } protocol;

typedef struct traffic {
    uint64_t messages, bytes;
} traffic;

typedef struct statistics {
    traffic sent[ROUTE_COUNT][PROTOCOL_COUNT];
    uint64_t bytes_pushed; /* written to the receiver, through the kernel */
    uint64_t bytes_pulled; /* read from a sender that was away, through the kernel */
    uint64_t bytes_mapped; /* copied once, to or from a peer's MPID_Alloc_mem memory */
    uint64_t bytes_packed; /* of scattered buffers, for sending */
    uint64_t bytes_read_by_rdma;
    uint64_t sleeps;
    uint64_t registrations_made, registrations_reused, registrations_failed;
    uint64_t bytes_registered; /* now, in whole pages */
} statistics;

extern statistics stats;

/* Prints them, if the settings ask for it. */
void stats_report(void);

#endif
