/* A rank's link to the server, which alone changes it. */
#ifndef SLUICE_MPIEXEC_CONNECTION_H
#define SLUICE_MPIEXEC_CONNECTION_H

#include "mpiexec/job/job.h"
#include "wire/message.h"

typedef struct connection {
    int fd;
    wire_reader reader;
    bool ours; /* the client is Sluice's */
    bool by_door;
    struct connection *covered; /* PMI_FD's, while this one that came by the door stands for it */
    bool in_fence;
    program_list spawning; /* the parts so far of a spawn request */
    lease **leases;        /* from its allocation requests */
    size_t lease_count;
} connection;

#endif
