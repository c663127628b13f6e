/* What lies outside the job: the launcher, other jobs, resource blocks and the hardware. */
#ifndef SLUICE_MPID_LAUNCH_H
#define SLUICE_MPID_LAUNCH_H

#include "mpid_core.h"

/* ---- The launcher ----
 * Calls that ask the launcher let go of the lock while they wait. What it cannot do at all gives
 * MPID_ERR_UNSUPPORTED_OPERATION, except that a spawn always fails with MPID_ERR_SPAWN. */

/* All but `command` and `size` may be NULL. */
typedef struct MPID_Program {
    const char *command;
    char *const *arguments; /* those after the command, ended by NULL */
    int size;
    const char *directory; /* by default the caller's working directory */
    const char *path;      /* directories to look in before PATH, separated by ':' */
    const char *variables; /* NAME=VALUE lines */
    const char *host;
    const char *block; /* the resource block to run in */
} MPID_Program;

/* One process calls it to start the programs as a new job. Their ranks have MPIR_Process.spawned
 * set, and MPID_Parent_port gives them `port`. */
int MPID_Spawn(const MPID_Program *programs, int count, const char *port);
int MPID_Parent_port(char *port, size_t size);

/* The name service of the launcher's jobs. Looking up a service that is not there gives
 * MPID_ERR_NAME; unpublishing one, or publishing one twice, gives MPID_ERR_SERVICE. */
int MPID_Publish(const char *service, const char *port);
int MPID_Lookup(const char *service, char *port, size_t size);
int MPID_Unpublish(const char *service);

/* ---- Other jobs ---- */

/* Gives the bytes by which a process of another job can add this one. The caller frees them. */
int MPID_Address(void **address, size_t *length);
/* Adds a peer, or finds it again. Both sides must have added each other before either sends. */
int MPID_Peer_add(const void *address, size_t length, int *peer);
/* Waits until all that was sent to the communicator's peers of other jobs has reached them. If a
 * barrier follows, the jobs can then end without each other's help. */
int MPID_Comm_flush(const MPID_Comm *comm);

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

/* ---- Resource blocks ----
 * Directives and the types of units have PMIx's values, which mpi-ext.h names. */

enum { MPID_MAX_UNITS = 16 };

typedef struct MPID_Unit {
    uint64_t type;
    size_t count;
} MPID_Unit;

typedef struct MPID_Block_change {
    int directive;
    const char *name;
    const MPID_Unit *units;
    size_t unit_count;
    const char *const *info; /* a key, its value, the next key, ..., ended by NULL; or NULL */
} MPID_Block_change;

/* Asks the launcher to make the change. With a `request` it does not wait: on success the request
 * is under way, and its status will have the outcome. */
int MPID_Block_apply(const MPID_Block_change *change, MPID_Request *request);
int MPID_Block_query(const char *name, MPID_Unit units[MPID_MAX_UNITS], size_t *unit_count);
/* The name of the block that a rank of this job runs in, or NULL. It is never freed. */
const char *MPID_Block_of(int rank);

/* ---- Hardware ---- */

/* hwloc's names for the levels of a node, from the outermost at depth 0 ("Machine", "Package",
 * "NUMANode", ..., "Core", "PU"), and then NULL. */
const char *MPID_Hardware_level(int depth);
/* A number, unique on this node, for the object of that level which this process is bound inside;
 * or -1 if it may run in several, or there are none. */
int MPID_Hardware_object(int depth);

#endif
