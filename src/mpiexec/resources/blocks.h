/* The session's resource blocks. A block is only a name for amounts until it is used; then it gets
 * a share of the machine that no other block has, and keeps it until its last user is gone. */
#ifndef SLUICE_MPIEXEC_BLOCKS_H
#define SLUICE_MPIEXEC_BLOCKS_H

#include "mpiexec/resources/share.h"

typedef struct block {
    struct block *next;
    char name[PMI_MAX_BLOCK_NAME];
    amounts defined;
    struct lease *lease; /* the latest, or NULL if the block is not in use */
} block;

/* A block's share, as its users found it. Those who come after an EXTEND get a new lease, which
 * includes the earlier one; when they are gone, the block falls back to that. */
typedef struct lease {
    block *block;
    struct lease *earlier;
    share held;
    int users; /* running ranks, and allocation requests */
} lease;

/* Calls that return a status refuse with the cause, and then have changed nothing. */

int blocks_apply(int directive, const char *name, const pmi_unit *units, size_t count);
/* Refuses, and returns NULL, if there is none. */
block *blocks_find(const char *name);
bool blocks_in_use(void);
/* The CPUs and the devices of all blocks in use. The caller frees them. */
hwloc_cpuset_t blocks_cpus(void);
hwloc_bitmap_t blocks_devices(void);

size_t block_units(const block *named, pmi_unit units[PMI_MAX_UNITS]);
bool block_has_devices(const block *named);

/* Adds a user to a lease that matches the definition, with CPUs outside `busy` if it can, and with
 * no device of `hidden`. */
int lease_acquire_without(block *named, hwloc_const_cpuset_t busy, hwloc_const_bitmap_t hidden,
                          lease **acquired);
/* The same for programs to come, from which the variables of the whole job hide devices. */
int lease_acquire(block *named, hwloc_const_cpuset_t busy, lease **acquired);
lease *lease_retain(lease *shared);
void lease_release(lease *released);

#endif
