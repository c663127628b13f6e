/* Which CPUs, memory and devices each rank has. */
#ifndef SLUICE_MPIEXEC_PLACEMENT_H
#define SLUICE_MPIEXEC_PLACEMENT_H

#include <stdio.h>

#include "mpiexec/job/job.h"

/* Sets each rank's block, CPUs and devices, and the job's count of CPUs. */
int placement_choose(job *placed);

/* The NUMA nodes that a rank is to prefer, or NULL to leave that to the kernel. The caller frees
 * them. */
hwloc_nodeset_t placement_memory_nodes(const rank *member);

void placement_report(const job *placed, FILE *to);

#endif
