/* The part of the device's interface that lets jobs meet with no more network than they need, and
 * part without a trace. All of it is optional. The rules of mpid.h apply. */
#ifndef SLUICE_MPID_MEET_H
#define SLUICE_MPID_MEET_H

#include "mpid.h"

/* Where a process runs. Two that share memory on one machine need no network. */
typedef struct MPID_Site {
    uint64_t machine, shares_memory;
} MPID_Site;

MPID_Site MPID_Own_site(void);
/* MPID_Address for the processes at these sites, which opens just the channels that they need.
 * MPID_Address opens all, but its result serves on other machines only if the job spans several, or
 * UCX_NET_DEVICES names a device. */
int MPID_Address_for(const MPID_Site *others, int count, void **address, size_t *length);

/* Once a peer of another job has ended and its last hold has been released, the device may forget
 * it, and give its number to another. Hold it while anything of yours refers to it. */
void MPID_Peer_hold(int peer);
void MPID_Peer_release(int peer);

/* Whether the process that spawned this one is on another machine. */
bool MPID_Parent_is_far(void);
/* Fails if the launcher is gone, so that nobody waits for a job that it was to start. */
int MPID_Check_launcher(void);

#endif
