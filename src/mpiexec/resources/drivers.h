/* The GPUs that this process can use, as their drivers list them. In a container or a batch job the
 * PCI bus shows more, which CUDA and HIP do not count. */
#ifndef SLUICE_MPIEXEC_DRIVERS_H
#define SLUICE_MPIEXEC_DRIVERS_H

#include "mpiexec/common/common.h"

typedef struct pci_address {
    unsigned domain, bus, device, function;
} pci_address;

typedef struct driver_gpu {
    pci_address address;
    char uuid[96];     /* or "" */
    bool is_divided;   /* by MIG; then only its instances can be used */
    strings instances; /* their UUIDs */
} driver_gpu;

/* In the order in which the runtime numbers them. */
typedef struct driver_gpus {
    driver_gpu *items;
    size_t count;
} driver_gpus;

/* Returns false if NVIDIA's management library is not installed. */
bool drivers_list_nvidia(driver_gpus *found);
void drivers_list_amd(driver_gpus *found);
void driver_gpus_free(driver_gpus *found);

int pci_address_compare(pci_address a, pci_address b);

#endif
