/* The judge's rounds (see judge.h) in a job that has no mpiexec of ours.
 *
 * The first rank of each node stands in for mpiexec there: it posts the question on the node's
 * boards, and adds up their tallies. Those ranks form a tree, with rank 0 as its root and judge. So
 * a round takes two packets for each node, and a job in which rank 0 is never idle for a second
 * takes none. Only one thread at a time may call these. */
#ifndef SLUICE_HANG_CENSUS_H
#define SLUICE_HANG_CENSUS_H

#include "pmi/pmi.h"

enum { CENSUS_PACKET_SIZE = 64 };

/* What the device does for a census. */
typedef struct census_host {
    void (*send)(int rank, const void *packet); /* reliably, and in order */
    void *(*boards)(void); /* the node's, or NULL if there are none to be had */
} census_host;

/* For the first rank of a node, each time that MPI starts and ends in it. */
void census_start(const pmi_job *job, const census_host *host);
void census_stop(void);

/* Only notes the packet. Returns false if that rank has no business sending it. */
bool census_deliver(int from, const void *packet);
/* Does what is due, which may be to end the job. `changes` is this rank's own count. */
void census_step(uint64_t now, uint64_t changes);

#endif
