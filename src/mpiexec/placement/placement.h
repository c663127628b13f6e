/* Which CPUs each rank is bound to. */
#ifndef SLUICE_MPIEXEC_PLACEMENT_H
#define SLUICE_MPIEXEC_PLACEMENT_H

#include <stdio.h>

#include "mpiexec/job.h"

/* Sets each rank's block and CPUs, and the job's count of CPUs. */
int placement_choose(job *placed);

void placement_report(const job *placed, FILE *to);

#endif
