/* The machine's GPUs and network cards, and the variables that show a rank only its own. */
#ifndef SLUICE_MPIEXEC_DEVICES_H
#define SLUICE_MPIEXEC_DEVICES_H

#include "mpiexec/placement/machine.h"

typedef enum device_family {
    FAMILY_NVIDIA,
    FAMILY_AMD,
    FAMILY_INTEL,
    FAMILY_NETWORK,
} device_family;

typedef struct device {
    device_family family;
    char *id;            /* as its family's variable names it */
    char *name;          /* for people, such as gpu0 or mlx5_0 */
    hwloc_cpuset_t near; /* the CPUs closest to it */
} device;

typedef struct device_list {
    device *items;
    size_t count;
} device_list;

/* In the order of the PCI bus, and without GPUs that our own environment hides. The first call
 * loads the topology anew. */
const device_list *devices_all(void);

/* `chosen` has indexes into that list. */
void devices_add_variables(hwloc_const_bitmap_t chosen, strings *variables);
/* Such as "gpu0,mlx5_0", or "". The caller frees it. */
char *devices_names(hwloc_const_bitmap_t chosen);

#endif
