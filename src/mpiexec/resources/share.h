/* A share of the machine, and how to find one that is free and close together. */
#ifndef SLUICE_MPIEXEC_SHARE_H
#define SLUICE_MPIEXEC_SHARE_H

#include "mpiexec/resources/machine.h"

/* In the order in which they are chosen: the scarcest first, and each near those before it. */
typedef enum resource {
    RESOURCE_GPU,
    RESOURCE_NETWORK,
    RESOURCE_PACKAGE,
    RESOURCE_CORE,
    RESOURCE_HWT,
    RESOURCE_MEMORY,
    RESOURCE_KINDS
} resource;

typedef struct amounts {
    size_t of[RESOURCE_KINDS];
} amounts;

typedef struct share {
    amounts has;
    hwloc_cpuset_t cpus;
    hwloc_bitmap_t devices; /* indexes into devices_all() */
    size_t *memory;         /* bytes, for each NUMA node by its logical index */
} share;

share share_new(void);
void share_free(share *unwanted);
void share_merge(share *into, const share *other);

/* Adds to `own`, from outside `taken`, until it has `wanted`. On failure it is as it was. */
bool share_grow(share *own, const amounts *wanted, const share *taken);

/* How much of one kind there is outside `taken`. */
size_t share_available(resource kind, const share *taken);

/* The CPUs next to its devices and memory, and the NUMA nodes of its memory. Callers free them. */
hwloc_cpuset_t share_neighbourhood(const share *own);
hwloc_nodeset_t share_memory_nodes(const share *own);

#endif
