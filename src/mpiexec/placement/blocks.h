/* The session's resource blocks. A block is only a name for amounts until it is used; then it gets
 * a share of the machine that no other block has, and keeps it until its last user is gone. */
#ifndef SLUICE_MPIEXEC_BLOCKS_H
#define SLUICE_MPIEXEC_BLOCKS_H

#include "mpiexec/placement/share.h"

typedef struct block {
    struct block *next;
    char name[PMI_MAX_BLOCK_NAME];
    amounts defined;
    int users;  /* running ranks, and allocation requests */
    share held; /* while it has users */
} block;

/* Calls that return a status refuse with the cause, and then have changed nothing. */

int blocks_apply(int directive, const char *name, const pmi_unit *units, size_t count);
/* Refuses, and returns NULL, if there is none. */
block *blocks_find(const char *name);
bool blocks_in_use(void);
/* The CPUs of all blocks in use. The caller frees them. */
hwloc_cpuset_t blocks_cpus(void);

size_t block_units(const block *named, pmi_unit units[PMI_MAX_UNITS]);
bool block_has_devices(const block *named);

/* Adds a user, and makes the share match the definition; with CPUs outside `busy`, if it can. */
int block_acquire(block *named, hwloc_const_cpuset_t busy);
/* Adds a user of the share as it is. */
void block_retain(block *named);
void block_release(block *named);

#endif
