/* The machine's GPUs and network cards. */
#ifndef SLUICE_MPIEXEC_DEVICES_H
#define SLUICE_MPIEXEC_DEVICES_H

#include "mpiexec/resources/machine.h"

typedef enum device_family {
    FAMILY_NVIDIA,
    FAMILY_AMD,
    FAMILY_INTEL,
    FAMILY_NETWORK,
} device_family;

typedef struct device {
    device_family family;
    char *name;          /* for people, such as gpu0, gpu0.1 for a MIG instance, or mlx5_0 */
    hwloc_cpuset_t near; /* the CPUs closest to it */
    /* A GPU's number in its runtime, or -1. A divided GPU's stands for its first instance. */
    int number;
    bool is_instance;
    bool is_integrated; /* graphics, which takes up a number but is given to nobody */
    strings ids;        /* a GPU's UUIDs, or a card's names in UCX; the best first */
} device;

typedef struct device_list {
    device *items;
    size_t count;
} device_list;

/* The GPUs of each family by their numbers, and then the cards. The first call loads the topology
 * anew. */
const device_list *devices_all(void);

/* Where no driver could be asked, a UUID that the user gives is taken to be the next GPU's, or one
 * more MIG instance's. */
void devices_assume_uuid(device_family family, const char *uuid);

/* `chosen` has indexes into the list. Returns such as "gpu0,mlx5_0", or "". The caller frees it. */
char *devices_names(hwloc_const_bitmap_t chosen);

#endif
