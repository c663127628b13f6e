/* The nodes that a batch system has given to the script or shell that runs mpiexec. */
#ifndef SLUICE_MPIEXEC_ALLOCATION_H
#define SLUICE_MPIEXEC_ALLOCATION_H

#include "mpiexec/options/hosts.h"

/* Slurm's nodes need no list, since srun knows them. All zeroes outside an allocation. */
typedef struct slurm_allocation {
    int nodes, tasks;
    bool has_this_node; /* salloc leaves its shell on the login node */
} slurm_allocation;

/* All zeroes too if the options say to ignore it. */
slurm_allocation allocation_of_slurm(void);

/* Adds the nodes of PBS or LSF, each once with its slots, or none. Dies of bad input. */
void allocation_add_hosts(host_list *hosts);

#endif
