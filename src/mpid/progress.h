/* Moving everything on, and waiting for it. */
#ifndef SLUICE_PROGRESS_H
#define SLUICE_PROGRESS_H

#include "include/mpid.h"

/* Both return whether anything happened. The first calls nothing of the layer above. */
bool progress_move_packets(void);
bool progress_poll(void);
/* Keeps a large send that has just started going for as long as its receiver keeps up. */
void progress_linger(const MPID_Request *request);
/* Gives the CPU away. Takes the time before, and returns the time afterwards. */
uint64_t progress_yield(uint64_t before);
/* Says that this much of the time since then was spent asleep or spinning, and so was no work. */
void progress_discount(uint64_t idle_ns);

/* How many CPUs the node's ranks share, or 0 to go by their affinities. */
extern int progress_cpus;

int progress_thread_start(void);
void progress_thread_stop(void);
bool progress_thread_is_caller(void);

#endif
